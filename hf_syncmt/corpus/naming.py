"""What the name of a file says about its split and its language."""

import re
from pathlib import Path

from hf_syncmt.formats.files import plain_name
from hf_syncmt.formats.header import names_language

SPLIT_WORDS = {
    "train": re.compile(r"train(ing|set)?\d*"),
    "valid": re.compile(r"(val|valid|validation|dev|devel|devset|development|newsdev)\d*"),
    "test": re.compile(r"(test|testset|tst|devtest|newstest)\d*"),
}
# Three-letter language codes that are far likelier to be a kind of file or a step of preprocessing.
FILE_WORDS = re.compile(
    r"all|bak|bin|bpe|cfg|ini|log|low|png|pot|sgm|spm|srt|tmp|tok|xls|xml|yml", re.IGNORECASE
)


def split_named(word: str) -> str | None:
    return next((split for split, pattern in SPLIT_WORDS.items() if pattern.fullmatch(word.lower())), None)


def split_in(name: str, separators: str = r"[-._ ]") -> str | None:
    """The split that the last such word of `name` stands for: `test` for `opus.de-en-test.de`."""
    return next(filter(None, map(split_named, reversed(re.split(separators, name)))), None)


def is_language_part(part: str) -> bool:
    first = re.split(r"[-_@]", part)[0]
    return names_language(part) and not FILE_WORDS.fullmatch(first) and not split_named(first)


def is_short_code(part: str) -> bool:
    """Whether the code starts with two letters. Longer ones are easily confused with words."""
    return is_language_part(part) and bool(re.match(r"[a-zA-Z]{2}([-_@]|$)", part))


def line_file_language(path: Path) -> tuple[str, Path] | None:
    """The language of a file of lines, and the rest of its path, which its partners share.

    `train.de-en.de`, `train.de.txt`, `deu_Latn.devtest`, `train_de.txt` and `de/train.txt` all have one.
    """
    name = plain_name(path)
    parts = list(re.finditer(r"[^.]+", name))[::-1]
    found = [part for part in parts if is_language_part(part[0]) and not is_pair(part, parts)]
    if not name.lower().endswith(".txt") and not split_named(parts[0][0]):
        # `prepare.de.py` is no German text, but `train.de.tok` is.
        found = found if parts[0] in found or parts[0][0] in ("tok", "bpe", "spm", "raw") else []
    elif not found:
        ending = re.search(r"(?<=[-_])[a-z]{2}([-_]([A-Z]{2}|[A-Z][a-z]{3}))?(?=\.txt$)", name)
        found = [ending] if ending and is_language_part(ending[0]) else []
    if found:
        part = max(found, key=lambda part: is_short_code(part[0]))
        return part[0], path.with_name(f"{name[: part.start()]}*{name[part.end() :]}")
    if name.lower().endswith(".txt") and is_short_code(path.parent.name):
        return path.parent.name, path.parent.parent / "*" / name
    return None


def is_pair(part: re.Match[str], parts: list[re.Match[str]]) -> bool:
    """Whether `part` is the `en-fr` of `train.en-fr.fr`."""
    return any(other[0] in part[0].split("-") for other in parts if other is not part and "-" in part[0])


def catalog_locale(path: Path) -> str:
    """The locale in `de/LC_MESSAGES/app.po`, `sr@latin.po`, `de.po`, `app.de.po` or `de/app.po`, if any."""
    folder, stem = path.absolute().parent, Path(plain_name(path)).stem
    if folder.name == "LC_MESSAGES":
        return folder.parent.name
    return stem if "@" in stem else next(filter(is_short_code, [stem.rpartition(".")[2], folder.name]), "")
