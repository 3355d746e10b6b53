"""Final punctuation, which follows the source in the target's own form. Models add and drop it at will."""

import regex

from hf_syncmt.languages import base_language, script_of

# Each language's or script's forms of . ? ! and :
_FORMS = {
    **dict.fromkeys(["Hans", "Hant"], ("。", "？", "！", "：")),
    "Jpan": ("。", "？", "！", ":"),
    "Arab": (".", "؟", "!", ":"),
    "ur": ("۔", "؟", "!", ":"),
    **dict.fromkeys(["hi", "ne", "Beng", "Guru", "Orya"], ("।", "?", "!", ":")),
    "Armn": ("։", "։", "։", "՝"),
    "Ethi": ("።", "?", "!", "፦"),
    "Grek": (".", ";", "!", ":"),
    "Khmr": ("។", "?", "!", "៖"),
    "Mymr": ("။", "။", "။", ":"),
    **dict.fromkeys(["Thai", "Laoo"], ("", "?", "!", ":")),
    "Tibt": ("།", "།", "།", "།"),
    "fr": (".", "\xa0?", "\xa0!", "\xa0:"),
}
_MARKS = ".?!:"
_KINDS = {**dict.fromkeys("。．۔।։።។။", "."), "？": "?", "؟": "?", "！": "!", "：": ":"}
_FINAL = regex.compile(rf"(?r)\s*+[{_MARKS}…{''.join(_KINDS)}]*+\Z")
_CLOSERS = "\"'”“’»«)）」』]"
_ABBREVIATION = regex.compile(
    r"(?ri)(?:\b(?:etc|usw|bzw|ecc|enz|itd|atd|osv|vb|dll|др|nr)|[.\s]\s?\p{Ll}|\w\.\w++)\Z"
)


def follow_punctuation(translation: str, source: str, languages: tuple[str, str], tags: str = "") -> str:
    """The translation, ending as its source does.

    Args:
        translation: One sentence.
        source: The sentence that it translates.
        languages: The source's language and the translation's.
        tags: The characters that stand for closing tags, which may follow the final mark.
    """
    if tags and base_language(languages[1]) != "fr":
        translation = regex.sub(rf"(?<=[{regex.escape(tags)}]) (?=[:;!?](?: |$))", "", translation)
    source, body = source.rstrip(tags), translation.rstrip(tags + " ")
    wanted, found = _final(source), _final(body)
    stem, tail = body[: len(body) - len(found)], translation[len(body) :]
    kind, forms = _kind(wanted), _forms(languages[1])
    if not wanted:
        # The source's mark stands inside its quotation, or its language marks no end of a sentence.
        if _final(source.rstrip(_CLOSERS + tags)) or not _forms(languages[0])[0]:
            return translation
        return translation if found == "." and _ABBREVIATION.search(stem) else stem + tail
    mark = forms[_MARKS.index(kind)] if kind in _MARKS else wanted.strip()
    is_own_form = found.strip() == mark.strip() and found[:1].isspace() == mark[:1].isspace()
    # Japanese writes these marks in either width.
    is_free = kind == "…" or len(found.strip()) > 1 or (kind != "." and script_of(languages[1]) == "Jpan")
    if kind == _kind(found) and (is_own_form or is_free):
        return translation
    if not found and _kind(_final(body.rstrip(_CLOSERS + tags))) == kind:
        return translation
    if mark.strip() and stem.endswith(mark.strip()):  # A mark that only its own script uses.
        return translation
    if base_language(languages[1]) == "es" and kind in "?!" and not {"¿", "¡"} & set(stem):
        stem = ("¿" if kind == "?" else "¡") + stem
    return stem + mark + tail if found else stem + tail + mark


def _final(text: str) -> str:
    found = _FINAL.search(text)
    return found[0] if found and found[0].strip() else ""


def _kind(marks: str) -> str:
    """One of . ? ! : and …, or nothing."""
    if "…" in marks or marks.endswith(".."):
        return "…"
    return _KINDS.get(marks[-1:], marks[-1:])


def _forms(language: str) -> tuple[str, ...]:
    return _FORMS.get(base_language(language)) or _FORMS.get(script_of(language)) or tuple(_MARKS)
