"""How each platform spells a language in the names of its files and folders."""

import re
from collections.abc import Iterable
from functools import cache

from hf_syncmt.languages import canonical_language, is_language, parse, script_of

# What may stand for `{lang}`. Other suffixes are not languages: Android's `values-de-night` is a theme.
SPELLING = (
    r"b\+[a-z]{2,3}(?:\+\w+)*"
    r"|[a-z]{2,3}(?:[-_][A-Za-z]{4})?(?:[-_](?:r?[A-Za-z]{2}|\d{3}))?(?:[-_]valencia|@[a-zA-Z]+)?"
)
ANDROID_CODES = {"he": "iw", "id": "in", "yi": "ji"}
GETTEXT_SCRIPTS = {"Latn": "latin", "Cyrl": "cyrillic", "Deva": "devanagari"}
CHINESE_REGIONS = {"Hans": "CN", "Hant": "TW"}
UNDERSCORE_FORMATS = ("properties", "arb", "ts", "webextension")


@cache
def language_in(spelling: str) -> str | None:
    """The language code that a file or folder name spells, if it spells one."""
    code = spelling.removeprefix("b+").replace("+", "-")
    if not is_language(code):
        return None
    if len(base := re.split("[-_@]", code)[0]) == 3:
        from babel.localedata import exists

        # Almost any three letters, such as `app` and `car`, are the code of some language.
        return code if exists(base) else None
    return code


def spell(language: str, path: str, format_name: str, siblings: Iterable[str]) -> str:
    """The name under which a platform looks for a new language.

    Args:
        language: Its code, in any spelling.
        path: The file's pattern.
        format_name: The file's format.
        siblings: The spellings of the languages that exist, which settle what the platform leaves open.
    """
    base, script, region, variants = _subtags(language)
    is_django = bool(re.search(r"/django(js)?\.po$", path))
    if base == "zh" and (format_name in ("strings", "xcstrings") or is_django):
        script, region = script_of(language), "" if region in CHINESE_REGIONS.values() else region
    elif base == "zh" and format_name in ("po", "android", *UNDERSCORE_FORMATS):
        bare = format_name == "arb" and language == "zh"
        script, region = "", "" if bare else region or CHINESE_REGIONS[script_of(language)]
    elif base == "zh" and "hans" in language.lower():
        script = "Hans"
    parts = [part for part in (base, script, region, *variants) if part]
    if format_name == "android":
        parts[0] = ANDROID_CODES.get(base, base)
        return "+".join(["b", *parts]) if script or variants or region.isdigit() else "-r".join(parts)
    if format_name == "po" and not is_django:
        modifiers = [GETTEXT_SCRIPTS.get(script, script), *variants]
        return "@".join(filter(None, ["_".join(filter(None, [base, region])), *modifiers]))
    if is_django or format_name in UNDERSCORE_FORMATS:
        return "_".join(parts)
    example = next((each for each in siblings if re.search("[-_]", each)), "pt-BR")
    spelling = ("_" if "_" in example else "-").join(parts)
    return spelling.lower() if example.islower() else spelling


def _subtags(language: str) -> tuple[str, str, str, list[str]]:
    tag = parse(canonical_language(language))
    assert tag and tag.language
    # Chinese keeps its script even where the region implies it, if the user wrote it.
    script = tag.script or ("Hant" if "hant" in language.lower() else "")
    return tag.language, script, tag.territory or "", list(tag.variants or [])
