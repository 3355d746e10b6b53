"""A number with its noun, inflected as English and six languages with many plural forms want it.

A noun is written `gender stem-ending,ending`. The genders are m, f, n, and p for a person. The endings are:

- English and Arabic, which name no gender, and Romanian: singular, plural.
- Russian: nominative singular, genitive singular, genitive plural.
- Ukrainian, Polish and Czech: the same, with the form that follows 3 before the last.
"""

from typing import NamedTuple

from babel import Locale

CASES = ("nom", "acc", "gen")
# The last letter of a feminine noun in the nominative, and in the accusative.
ACCUSATIVES = {
    "ru": {"а": "у", "я": "ю"},
    "uk": {"а": "у", "я": "ю"},
    "pl": {"a": "ę"},
    "cs": {"a": "u", "e": "i"},
}


class AdjectiveEndings(NamedTuple):
    nominative: tuple[str, str, str]  # Masculine, feminine and neuter.
    feminine_accusative: str
    genitive: tuple[str, str, str]
    few: tuple[str, str, str]
    genitive_plural: str


ADJECTIVES = {
    "ru": AdjectiveEndings(("ый", "ая", "ое"), "ую", ("ого", "ой", "ого"), ("ых", "ых", "ых"), "ых"),
    "uk": AdjectiveEndings(("ий", "а", "е"), "у", ("ого", "ої", "ого"), ("і", "і", "і"), "их"),
    "pl": AdjectiveEndings(("y", "a", "e"), "ą", ("ego", "ej", "ego"), ("e", "e", "e"), "ych"),
    "cs": AdjectiveEndings(("ý", "á", "é"), "ou", ("ého", "é", "ého"), ("é", "é", "á"), "ých"),
}
# What a participle such as "выбран" ends in, by the gender of its subject: for one, and for few.
PARTICIPLES = {
    "ru": ({"m": "", "f": "а", "n": "о", "p": ""}, dict.fromkeys("mfnp", "о")),
    "cs": ({"m": "", "f": "a", "n": "o", "p": ""}, {"m": "y", "f": "y", "n": "a", "p": "i"}),
}


def forms_of(entry: str) -> list[str]:
    stem, _, endings = entry.partition("-")
    return [stem + ending for ending in endings.split(",")]


class Count:
    """A number of one noun in one language, with an adjective or without."""

    def __init__(self, language: str, number: int, noun: str, adjective: str = "") -> None:
        self.language, self.number, self.adjective = language, number, adjective
        self.gender, entry = ("", noun) if language in ("en", "ar") else noun.split(" ", 1)
        self.forms = forms_of(entry)
        self.category = Locale(language).plural_form(number)
        if language == "pl" and self.gender == "p" and self.category == "few":
            self.category = "many"  # As in "jest 3 użytkowników".

    def noun(self, case: str) -> str | None:
        """The words after the number. None if the table lacks that form."""
        if self.language == "en":
            return f"{self.adjective} {self.forms[self.category != 'one']}".strip()
        if self.language == "ro":
            return self._romanian()
        return self._arabic(case) if self.language == "ar" else self._slavic(case)

    def choose(self, options: list[str]) -> str:
        """The option that agrees: there is one for one and the rest, or for one, few and the rest."""
        return options[{"one": 0, "few": 1}.get(self.category, -1)]

    def participle_ending(self) -> str:
        if self.language == "ro":
            return self._romanian_agreement(["t", "tă", "ți", "te"])
        one, few = PARTICIPLES[self.language]
        return self.choose([one[self.gender], few[self.gender], few["n"] if self.language == "ru" else "o"])

    def _slavic(self, case: str) -> str | None:
        nominative, genitive, few, genitive_plural = (*self.forms[:2], *self.forms[-2:])
        endings, gender = ADJECTIVES[self.language], "mfn".index(self.gender.replace("p", "m"))
        if case == "acc" and self.gender == "p":
            if self.category == "few" and self.language == "cs":
                return None
            case = "gen"
        if self.category == "few" and case != "gen":
            ending, noun = endings.few[gender], few
        elif self.category != "one":
            ending, noun = endings.genitive_plural, genitive_plural
        elif case == "gen":
            ending, noun = endings.genitive[gender], genitive
        elif case == "acc" and self.gender == "f":
            head, space, rest = nominative.partition(" ")
            last = ACCUSATIVES[self.language].get(head[-1], head[-1])
            ending, noun = endings.feminine_accusative, head[:-1] + last + space + rest
        else:
            ending, noun = endings.nominative[gender], nominative
        return f"{self.adjective}{ending} {noun}" if self.adjective else noun

    def _romanian(self) -> str:
        words = ["de"] * (self.category == "other") + [self.forms[self.category != "one"]]
        return " ".join(
            [*words, self._romanian_agreement(forms_of(self.adjective))] if self.adjective else words
        )

    def _romanian_agreement(self, forms: list[str]) -> str:
        """A neuter is masculine in the singular, and feminine in the plural."""
        if self.category == "one":
            return forms[self.gender == "f"]
        return forms[2 if self.gender == "m" else 3]

    def _arabic(self, case: str) -> str:
        singular, plural = self.forms
        if self.category == "two":
            return singular.replace("ة", "ت") + ("ان" if case == "nom" else "ين")
        if self.category == "many" and not singular.endswith(("ة", "أ")):
            return singular + "ًا"
        return plural if self.category == "few" else singular
