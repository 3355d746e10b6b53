"""Plural rules, and which source and sample number give each of a language's forms."""

import gettext
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from hf_syncmt.formats.messages import Form, around, unnumbered
from hf_syncmt.languages import canonical_language, parse

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
COUNTS = range(1001)  # msgfmt tries a rule on the same numbers.
# Where they can, languages share a sample, and so a search.
SAMPLES = (1, 5, 3, 2, 21, 20, 11, 100, *range(4, 200), 0)
PLACEHOLDER = re.compile(
    r"\{\{[^{}]*\}\}|%?\{[^{}]*\}|%%|%arg|%L?\d+(?![\d$.a-z])"
    r"|%(?:\(\w+\)|<\w+>|\d+\$)?[-+#0',\d.]*[hlLqjzt]*(?:[a-zA-Z@]|<\w+>)"
)
COUNT_NAME = re.compile(r"%L?n$|%arg$|\W+(count(er)?|n|num(ber)?)\b", re.IGNORECASE)
ONE_FORM, TWO_FORMS, ZERO_IS_SINGULAR = "0", "(n != 1)", "(n > 1)"
# Where GNU gettext, and then Qt, differ from the rules that Babel derives from CLDR.
GNU_RULES = {
    "ga": "(n == 1 ? 0 : n == 2 ? 1 : 2)",
    "he": TWO_FORMS,
    "lv": "(n % 10 == 1 && n % 100 != 11 ? 0 : n != 0 ? 1 : 2)",
    "pt": TWO_FORMS,
    "pt_BR": ZERO_IS_SINGULAR,
}
QT_RULES = {
    **dict.fromkeys(["fa", "gn", "hu", "om", "tr", "tt", "za"], ONE_FORM),
    **dict.fromkeys(["am", "as", "bn", "gu", "hi", "km", "kn", "kw", "ln", "lo"], TWO_FORMS),
    **dict.fromkeys(["mg", "pa", "si", "to", "wo", "zu"], TWO_FORMS),
    **dict.fromkeys(["br", "fil"], ZERO_IS_SINGULAR),
    **dict.fromkeys(["dv", "gv", "mi", "sa"], GNU_RULES["ga"]),
    **GNU_RULES,
    "cy": "(n == 0 ? 0 : n == 1 ? 1 : n <= 5 ? 2 : n == 6 ? 3 : 4)",
    "mk": "(n % 10 == 1 ? 0 : n % 10 == 2 ? 1 : 2)",
    "mt": "(n == 1 ? 0 : n == 0 || n % 100 >= 1 && n % 100 <= 10 ? 1 : n % 100 > 10 && n % 100 < 20 ? 2 : 3)",
}
Numbers = tuple[int, ...]
"""The counts that a form is used for, the best sample first."""


class PluralRule(NamedTuple):
    """A catalog's `Plural-Forms`, and the numbers of each of its forms."""

    header: str
    forms: tuple[Numbers, ...]

    def form_of(self, number: int) -> int:
        return next(index for index, numbers in enumerate(self.forms) if number in numbers)


@lru_cache(maxsize=256)
def parse_rule(header: str) -> PluralRule | None:
    """None for a header that is missing, wrong or still a template's."""
    match = re.fullmatch(r"\s*nplurals\s*=\s*(\d\d?)\s*;\s*plural\s*=([^;]+)[;\s]*", header)
    if not match:
        return None
    try:
        forms = list(map(gettext.c2py(match[2]), COUNTS))
    except (ValueError, ZeroDivisionError):
        return None
    if not all(0 <= form < int(match[1]) for form in forms):
        return None
    samples = dict.fromkeys(SAMPLES)
    return PluralRule(header, tuple(tuple(n for n in samples if forms[n] == i) for i in range(int(match[1]))))


@lru_cache(maxsize=1024)
def usual_rule(language: str, qt: bool = False) -> PluralRule:
    """The rule that gettext or Qt has for the language, or English's for one that is unknown."""
    from babel.messages.plurals import PLURALS

    code, known = canonical_language(language), QT_RULES if qt else GNU_RULES
    base = code.partition("_")[0]
    expression = known.get(code) or known.get(base) or (PLURALS.get(base) or (2, TWO_FORMS))[1]
    count = max(map(gettext.c2py(expression), COUNTS)) + 1
    if "1000000" in expression and base != "br":
        # CLDR gives Romance languages a third form for whole millions. gettext's catalogs have two.
        count, expression = 2, ZERO_IS_SINGULAR if gettext.c2py(expression)(0) == 0 else TWO_FORMS
    rule = parse_rule(f"nplurals={count}; plural={expression};")
    assert rule is not None
    return rule


@lru_cache(maxsize=1024)
def categories_of(language: str, ordinal: bool = False) -> dict[str, Numbers]:
    """The language's CLDR categories. One that only fractions or millions fall in has no numbers."""
    from babel import Locale, localedata

    tag = parse(language)
    names = [f"{tag.language}_{tag.territory}", str(tag.language)] if tag else []
    locale = Locale.parse(next(filter(localedata.exists, names), "en"))
    rule = locale.ordinal_form if ordinal else locale.plural_form
    samples = {number: rule(number) for number in SAMPLES}
    return {
        category: tuple(number for number in samples if samples[number] == category)
        for category in CATEGORIES
        if category in rule.tags or category == "other"
    }


def category_of(number: int, language: str) -> str:
    return next(name for name, numbers in categories_of(language).items() if number in numbers)


def category_form(
    sources: Mapping[str, str], source_language: str, language: str, category: str, ordinal: bool = False
) -> list[Form]:
    """The form for one CLDR category, or none if the language lacks it."""
    categories = categories_of(language, ordinal)
    if category not in categories:
        return []
    if ordinal:  # "#st" and "#nd" are spellings of "#th", and no sample tells a model more.
        return [Form(sources["other"], alternatives=tuple(sources.values()))]
    return [plural_form(sources, source_language, numbers_of(categories, category))]


def numbers_of(categories: Mapping[str, Numbers], category: str) -> Numbers:
    """Slavic fractions take a case that is nearest to that of `few`, and millions take the plain plural."""
    return categories[category] or categories.get("few") or categories["other"]


def plural_form(
    sources: Mapping[str, str], source_language: str, numbers: Numbers, count: str | None = None
) -> Form:
    """What to translate for the form that serves `numbers`.

    Args:
        sources: The source's forms by category. `other` is always there.
        source_language: Its rule says which of `sources` goes with a sample.
        numbers: The counts that the form is used for.
        count: The placeholder that holds the count, if the format says which it is.
    """
    plural = sources["other"]
    count = count_in(sources.get("one", plural), plural) if count is None else count
    alternatives = tuple(text for text in sources.values() if count in text)
    if len(numbers) <= 2:  # Such a form may spell its number out.
        alternatives = (*sources.values(), *(text.replace(count, "") for text in alternatives))
    if 1 in numbers and 5 in numbers:  # The language's only form.
        numbers = (5, *numbers)
    turn = turn_of(count, sources.get("one", plural), plural)
    for number in numbers:
        source = sources.get(category_of(number, source_language or "en"), plural)
        if count in plural and count not in source and len(numbers) > 1:
            # "One file" will not do for a form that also serves 21, or 0.
            if any(other > 1 for other in numbers):
                continue
            source = plural
        if turn is None:
            can_sample = bool(count) and source.count(count) == 1
        else:
            can_sample = len(unnumbered(source)) == len(unnumbered(plural))
        if not can_sample:
            return Form(source, alternatives=alternatives)
        form = Form(source, count, number, alternatives, turn)
        if len(around(number, form.text)) == 2 and len(around(number, source)) == 1:
            return form
    return Form(sources.get("one", plural) if numbers == (1,) else plural, alternatives=alternatives)


@lru_cache(maxsize=256)
def count_in(singular: str, plural: str) -> str:
    """The placeholder of `plural` that holds the count; empty if none seems to."""
    found = [each for each in PLACEHOLDER.finditer(plural) if each[0] != "%%"]
    guesses = (
        [each for each in found if COUNT_NAME.match(each[0])],
        [each for each in found if each[0] not in singular],
        [each for each in found if re.fullmatch(r"%.*[diu]", each[0])],
        found,
    )
    likely = next(filter(None, guesses), [])
    # The count stands before the noun that it changes.
    before = [each for each in likely if each.start() <= first_change(singular, plural)]
    return before[-1][0] if before else likely[0][0] if likely else ""


def turn_of(count: str, singular: str, plural: str) -> int | None:
    """Which of several unnumbered directives the count is: the second, in `%d of %d files`."""
    directives = unnumbered(plural)
    turns = [turn for turn, each in enumerate(directives) if each[0] == count]
    before = [turn for turn in turns if directives[turn].start() <= first_change(singular, plural)]
    return max(before, default=turns[0]) if turns and len(directives) > 1 else None


@lru_cache(maxsize=256)
def first_change(singular: str, plural: str) -> int:
    return next((at for at, letter in enumerate(plural) if letter != singular[at : at + 1]), len(plural))
