"""Finds output in the wrong language, with a character n-gram classifier fitted on the references.

Fitted so, it needs no download, knows exactly the languages at hand, and knows them in the domain at hand.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice

import numpy as np
import regex

from hf_syncmt.evaluation.metrics import referenced
from hf_syncmt.languages import canonical_language, script_of

WORD = regex.compile(r"[\p{L}\p{M}]+")
ORDER = 4
TEXTS_PER_LANGUAGE = 2000
# Each language's n-gram frequencies are mixed with everyone's. That bounds what one n-gram can prove,
# and does not favour the languages with the most references, as adding a constant count would.
POOLED_SHARE = 0.1
# How many nats likelier another language must be. Names and very short strings stay under it.
MARGIN = 15.0


class LanguageIdentifier:
    def __init__(self, texts: Mapping[str, Iterable[str | None]]) -> None:
        """`texts` holds examples of each language. Regional variants in one script count as one language."""
        words: dict[tuple[str, str], Counter[str]] = {}
        for code, examples in texts.items():
            for text in islice(filter(None, examples), TEXTS_PER_LANGUAGE):
                words.setdefault(_written_language(code), Counter()).update(_words(text))
        self.columns = {language: column for column, language in enumerate(words)}
        counts = list(map(_count_ngrams, words.values()))
        self.ngrams = {ngram: row for row, ngram in enumerate(dict.fromkeys(chain(*counts)))}
        frequencies = np.zeros((len(self.ngrams), len(words)), np.float32)  # [n-gram, language]
        for column, own in enumerate(counts):
            rows = [self.ngrams[ngram] for ngram in own]
            frequencies[rows, column] = np.array(list(own.values())) / own.total()
        frequencies += POOLED_SHARE * frequencies.mean(axis=1, keepdims=True)
        self.log_frequencies = np.log(frequencies, out=frequencies)

    def is_wrong(self, text: str, language: str) -> bool:
        """Whether `text` is clearly in another of the known languages."""
        ngrams = [ngram for word in _words(text) for ngram in _ngrams(word)]
        evidence = self.log_frequencies[[self.ngrams[n] for n in ngrams if n in self.ngrams]].sum(axis=0)
        return bool(evidence.max() - evidence[self.columns[_written_language(language)]] > MARGIN)

    def wrong_rate(
        self, hypotheses: Sequence[str | None], references: Sequence[str | None], language: str
    ) -> float:
        """The percentage of wrong rows, of those with a reference. The reference itself is never wrong."""
        texts, wanted = referenced(hypotheses, references)
        differing = [text for text, own in zip(texts, wanted, strict=True) if _words(text) != _words(own)]
        return 100 * sum(self.is_wrong(text, language) for text in differing) / len(texts)


def _words(text: str) -> list[str]:
    return WORD.findall(text.casefold())


def _written_language(code: str) -> tuple[str, str]:
    return canonical_language(code).partition("_")[0], script_of(code)


def _count_ngrams(words: Counter[str]) -> Counter[str]:
    return Counter(chain.from_iterable(_ngrams(word) * times for word, times in words.items()))


def _ngrams(word: str) -> list[str]:
    word = f" {word} "
    return [*word[1:-1], *(word[i : i + n] for n in range(2, ORDER + 1) for i in range(len(word) - n + 1))]
