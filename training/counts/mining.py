"""More nouns for the Slavic languages, from a corpus's own labels such as "Printers".

A label shows only the plural. The other forms are those of the first declension that fits it, and that the
corpus bears out by having every one of them somewhere.
"""

import re
from collections.abc import Iterator, Sequence

# Written as in nouns.tsv, with the nominative plural first.
DECLENSIONS = {
    "ru": ("ы m -,а,ов", "ки m -к,ка,ков", "ки m -ок,ка,ков", "ги m -г,га,гов", "ли m -ль,ля,лей",
           "ри m -рь,ря,рей", "ы f -а,ы,", "ки f -ка,ки,ок", "ии f -ия,ии,ий", "сти f -сть,сти,стей",
           "ия n -ие,ия,ий"),
    "uk": ("и m -,а,и,ів", "и m -,у,и,ів", "и f -а,и,и,", "ки f -ка,ки,ки,ок", "ії f -ія,ії,ії,ій",
           "ння n -ння,ння,ння,нь"),
    "pl": ("y m -,u,y,ów", "y m -,a,y,ów", "ki m -k,ka,ki,ków", "ki m -ek,ku,ki,ków", "y f -a,y,y,",
           "ki f -ka,ki,ki,ek", "je f -ja,ji,je,ji", "nia n -nie,nia,nia,ń"),
    "cs": ("y m -,u,y,ů", "ky m -ek,ku,ky,ků", "če m -č,če,če,čů", "y f -a,y,y,", "ky f -ka,ky,ky,ek",
           "ce f -ce,ce,ce,cí", "sti f -st,sti,sti,stí"),
}  # fmt: skip
ENGLISH_ENDINGS = (("ies", "y"), ("s", ""), ("es", ""))
PLURAL_LABEL = re.compile(r"(?:[A-Z][a-z]{2,} [A-Za-z]|[A-Z])[a-z]{2,}[^su]s")


def mined_nouns(rows: Sequence[dict[str, str]]) -> Iterator[dict[str, str]]:
    """Rows like those of nouns.tsv, with an empty cell where no declension fits."""
    words = {
        code: {word for row in rows for word in re.findall(r"\w+", row[code].lower())}
        for code in ("en", *DECLENSIONS)
    }
    labels = {row["en"].lower(): row for row in rows if PLURAL_LABEL.fullmatch(row["en"])}
    for label, row in labels.items():
        if not (head := labels.get(label.split()[-1])):
            continue
        # "Page styles" is a kind of style, and "Remove styles" is not. The translation's first word tells.
        entries = {
            code: _entry(row[code].lower(), code, words[code])
            for code in DECLENSIONS
            if row[code].lower().partition(" ")[0] == head[code].lower().partition(" ")[0]
        }
        english = [
            f"{label.removesuffix(plural)}-{singular},{plural}"
            for plural, singular in ENGLISH_ENDINGS
            if label.endswith(plural) and head["en"].lower().removesuffix(plural) + singular in words["en"]
        ]
        if english and any(entries.values()):
            yield dict.fromkeys(DECLENSIONS, "") | entries | {"en": english[0]}


def _entry(translation: str, language: str, words: set[str]) -> str:
    """The noun comes first, and what follows it, as in "наборы данных", does not change."""
    noun, space, rest = translation.partition(" ")
    if not translation.replace(" ", "").isalpha():
        return ""
    # In Polish, an adjective that agrees with the noun may follow it.
    if language == "pl" and rest.endswith("e"):
        return ""
    for declension in DECLENSIONS[language]:
        plural, gender, endings = declension.replace(" -", " ").split(" ")
        stem = noun.removesuffix(plural)
        if stem != noun and len(stem) > 2 and all(stem + ending in words for ending in endings.split(",")):
            return f"{gender} {stem}-" + ",".join(ending + space + rest for ending in endings.split(","))
    return ""
