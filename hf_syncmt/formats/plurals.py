"""gettext's plural rules, and which of its two source forms each of a language's forms translates."""

import gettext
import re
from dataclasses import dataclass
from functools import lru_cache

from babel.messages.plurals import PLURALS

from hf_syncmt.languages import canonical_language

# msgfmt tries a rule on the same numbers.
COUNTS = range(1001)


@dataclass(frozen=True)
class PluralRule:
    header: str
    """The value of `Plural-Forms`."""
    count: int
    singular: int | None
    """The form that is used for one, unless it is the only form."""
    only_one: bool
    """Whether that form is used for nothing else. Russian also uses it for 21, and French for 0."""
    plural: int
    """The form that is used for five. In Arabic it is not the last."""


@lru_cache(maxsize=256)
def parse_rule(header: str) -> PluralRule | None:
    """None for a header that is missing, wrong or still a template's."""
    match = re.fullmatch(r"\s*nplurals\s*=\s*(\d\d?)\s*;\s*plural\s*=([^;]+);?\s*", header)
    if not match:
        return None
    try:
        forms = list(map(gettext.c2py(match[2]), COUNTS))
    except (ValueError, ZeroDivisionError):
        return None
    count = int(match[1])
    if not all(0 <= form < count for form in forms):
        return None
    return PluralRule(header, count, forms[1] if count > 1 else None, forms.count(forms[1]) == 1, forms[5])


def usual_rule(language: str) -> PluralRule:
    """The language's rule from Babel, or English's for a language that Babel lacks."""
    code = canonical_language(language)
    count, expression = PLURALS.get(code) or PLURALS.get(code.partition("_")[0]) or (2, "(n != 1)")
    if count == 3 and "1000000" in expression:
        # CLDR gives Romance languages a third form for whole millions. gettext's catalogs have two.
        count, expression = 2, "(n > 1)" if gettext.c2py(expression)(0) == 0 else "(n != 1)"
    rule = parse_rule(f"nplurals={count}; plural={expression};")
    assert rule is not None
    return rule
