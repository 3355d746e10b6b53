"""Language codes: one spelling for each, and finding the one that a user means."""

import re
from collections.abc import Iterable
from functools import lru_cache

from langcodes import Language

from hf_syncmt.model.errors import SyncMTError

UNSPACED_SCRIPTS = {"Hani", "Hans", "Hant", "Jpan", "Khmr", "Laoo", "Mymr", "Thai", "Tibt", "Yiii"}
# gettext writes a script or a variant after "@".
MODIFIERS = {
    "latin": "Latn",
    "latn": "Latn",
    "cyrillic": "Cyrl",
    "devanagari": "Deva",
    "valencia": "valencia",
}
# Published models' own spellings: M2M100's Northern Sotho, mBART's Arabic, NLLB's Korean, and OPUS-MT's.
ALIASES = {"ns": "nso", "ar-ar": "ar", "kor-hang": "ko", "ko-hang": "ko"}
ALIASES |= {"pob": "pt-br", "zhs": "zh-hans", "zht": "zh-hant"}
# A macrolanguage and the member that stands for it: "Norwegian" means Bokmål, and the rest are NLLB's.
STAND_INS = [{"no", "nb"}, {"ps", "pbt"}, {"qu", "quy"}, {"ff", "fuv"}]


@lru_cache(maxsize=4096)
def parse(code: str) -> Language | None:
    """The tag that `code` spells, with a script only if it is not the usual one; None if it spells none."""
    tag, _, modifier = code.strip().lower().replace("_", "-").partition("@")
    tag = re.sub(r"(-xx)?(\.utf-?8)?$", "", tag)  # mBART's "any region"; a POSIX locale's encoding.
    tag = re.sub(r"^(\w\w)-r(\w\w)$", r"\1-\2", ALIASES.get(tag, tag))  # Android's "pt-rBR".
    if not re.fullmatch(r"[a-z]{2,3}(-[a-z0-9]+)*", tag) or (modifier and modifier not in MODIFIERS):
        return None
    try:
        language = Language.get(tag)
    except ValueError:
        return None
    if modifier:
        language = language.update(Language.get(f"und-{MODIFIERS[modifier]}"))
    if language.language != "tw":  # Models translate into Twi and its macrolanguage, Akan, separately.
        language = language.prefer_macrolanguage()
    usual_script = Language.make(language.language, territory=language.territory).maximize().script
    if language.script == usual_script:
        language = language.update_dict({"script": None})
    return language if language.language else None


def canonical_language(code: str) -> str:
    """The spelling that corpora and our own models use: `pt-br` is `pt_BR`, and `deu_Latn` is `de`."""
    language = parse(code)
    if language is None:
        raise SyncMTError(f"{code!r} is not a language code such as de, pt_BR or zho_Hant.")
    return language.to_tag().replace("-", "_")


@lru_cache(maxsize=4096)
def base_language(code: str) -> str:
    """The language without its region or script: `pt` for `pt_BR`; `und` if `code` spells none."""
    language = parse(code)
    return (language and language.language) or "und"


def is_language(code: str) -> bool:
    """Whether `code` is a registered language, as opposed to merely having the shape of one."""
    language = parse(code)
    return language is not None and language.is_valid()


@lru_cache(maxsize=4096)
def script_of(code: str) -> str:
    """The ISO 15924 script that the language is written in: `Latn`, `Hant`, `Jpan`; `Zyyy` if unknown."""
    language = parse(code)
    return (language and language.maximize().script) or "Zyyy"


def is_unspaced(code: str) -> bool:
    """Whether the language is written without spaces between its words."""
    return script_of(code) in UNSPACED_SCRIPTS


@lru_cache(maxsize=4096)
def same_language(first: str, second: str) -> bool:
    """Whether two codes spell one language, so that a text in one is in the other: `de-DE` and `de`.

    A region counts unless it is the usual one, so `de-CH` is not `de`, nor is `pt_BR` `pt`.
    """
    steps = distance(first, second)
    return steps is not None and (steps <= 1 or _variety(first) == _variety(second))


def _variety(code: str) -> tuple[object, ...]:
    tag = parse(code)
    assert tag is not None
    # CLDR takes a bare "pt" for Brazil's, but catalogs use it for Portugal's.
    territory = tag.territory or ("PT" if tag.language == "pt" else tag.maximize().territory)
    return territory, tag.variants, tag.private


def spelling_of(language: str, spellings: Iterable[str]) -> str | None:
    """The closest of `spellings` that is the same language as `language`, if any is."""
    same = [spelling for spelling in spellings if same_language(language, spelling)]
    return min(same, key=lambda spelling: (distance(language, spelling), spelling), default=None)


def distinct_languages(codes: Iterable[str]) -> list[str]:
    """The first spelling of each language."""
    kept: list[str] = []
    for code in codes:
        if not spelling_of(code, kept):
            kept.append(code)
    return kept


def resolve_language(code: str, choices: Iterable[str]) -> str:
    """The one of `choices` that `code` means. If there is none, or several, the error lists them."""
    choices = tuple(choices)
    matches = matching_languages(code, choices)
    if len(matches) > 1:
        raise SyncMTError(f"The language {code!r} is ambiguous; choose from {', '.join(matches)}.")
    if not matches:
        raise SyncMTError(f"The language {code!r} is not available; choose from {', '.join(choices)}.")
    return matches[0]


@lru_cache(maxsize=4096)
def matching_languages(code: str, choices: tuple[str, ...]) -> tuple[str, ...]:
    """The closest of `choices` to `code`.

    A region may be added or left out, but never swapped, and the language and the script must be the same.
    """
    if code in choices:
        return (code,)
    distances = {choice: distance(code, choice) for choice in choices}
    nearest = min((steps for steps in distances.values() if steps is not None), default=-1)
    return tuple(choice for choice, steps in distances.items() if steps == nearest)


@lru_cache(maxsize=4096)
def distance(code: str, choice: str) -> int | None:
    """How far `choice` is from what was asked for; None if it would be a different language."""
    if code.strip().lower().replace("-", "_") == choice.lower().replace("-", "_"):
        return 0
    wanted, offered = parse(code), parse(choice)
    if wanted is None or offered is None or script_of(code) != script_of(choice):
        return None
    renamed = wanted.language != offered.language
    if renamed and {wanted.language, offered.language} not in STAND_INS:
        return None
    asked, given = _refinements(wanted), _refinements(offered)
    if not (asked <= given or asked >= given):
        return None
    # Leaving a region out is better than adding one, and either is better than a stand-in.
    steps = 1 if asked == given else 2 if asked > given else 3
    return steps + 3 if renamed else steps


def _refinements(language: Language) -> set[str]:
    parts = [language.territory, language.private, *(language.variants or []), *(language.extlangs or [])]
    return set(filter(None, parts))
