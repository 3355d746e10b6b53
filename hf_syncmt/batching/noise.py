"""Other ways to write the same source, so that a model does not depend on one corpus's habits."""

import json
import random
import re

from tokenizers import Tokenizer

from hf_syncmt.batching.examples import Example
from hf_syncmt.languages import parse

_NEGATED = ("do", "does", "did", "is", "are", "was", "were", "has", "have", "had", "could", "should", "would")
# Each group holds ways to write one thing in English.
CONTRACTIONS = [
    ("cannot", "can't", "can not"),
    ("will not", "won't"),
    ("must not", "mustn't"),
    *((f"{verb} not", f"{verb}n't") for verb in _NEGATED),
    *((f"{subject} are", f"{subject}'re") for subject in ("you", "we", "they")),
    *((f"{subject} will", f"{subject}'ll") for subject in ("you", "we", "they", "it")),
]
_GROUP_OF = {form: group for group in CONTRACTIONS for form in group}
_CONTRACTION = re.compile(rf"\b(?:{'|'.join(_GROUP_OF)})\b", re.IGNORECASE | re.ASCII)
_PLAIN_WORD = re.compile(r"(?<= )[A-Za-z][a-z]+\b")
_FULL_STOP = re.compile(r"(?<=\w)[.。]$")
LABEL_WORDS = 6  # Programs differ on Title Case only in texts as short as this.


def respell(example: Example, rng: random.Random) -> Example:
    """Change what the translations do not depend on, and what they can be changed to match."""
    texts, source = dict(example.texts), example.source
    if (tag := parse(source)) and tag.language == "en":
        texts[source] = _recased(_recontracted(texts[source], rng), rng)
    if rng.random() < 0.5 and all(map(_FULL_STOP.search, texts.values())):
        texts = {code: text[:-1] for code, text in texts.items()}
    first_word = texts[source].partition(" ")[0]
    # A first word that a translation keeps is a name, such as a command's, and its case matters.
    if first_word.islower() and sum(first_word in text for text in texts.values()) == 1:
        texts = {code: _capitalised(text, code) for code, text in texts.items()}
    return Example(source, texts)


def _recontracted(text: str, rng: random.Random) -> str:
    def another(match: re.Match[str]) -> str:
        form = rng.choice(_GROUP_OF[match[0].lower()])
        return form.capitalize() if match[0][0].isupper() else form

    text = _CONTRACTION.sub(another, text.replace("’", "'"))
    return re.sub(r"(?<=\w)'(?=\w)", rng.choice("'’"), text)


def _recased(text: str, rng: random.Random) -> str:
    if len(text.split()) > LABEL_WORDS or not text[:1].isupper():
        return text
    recase = rng.choice([str.lower, str.capitalize])
    return _PLAIN_WORD.sub(lambda word: recase(word[0]), text)


def _capitalised(text: str, code: str) -> str:
    is_dotted = text[:1] == "i" and (tag := parse(code)) and tag.language in ("tr", "az")
    return ("İ" if is_dotted else text[:1].upper()) + text[1:]


class SubwordDropout:
    """Undoes a BPE token's last merge at random, so that rare words' pieces are learnt from common words.

    It has the purpose of BPE-dropout (Provilkov et al. 2020). That of `tokenizers` cannot be seeded, so a
    resumed run would not repeat.
    """

    def __init__(self, tokenizer: Tokenizer, rate: float) -> None:
        self.rate = rate
        model = json.loads(tokenizer.to_str())["model"] if rate else {}
        vocab = model.get("vocab")
        self.halves: dict[int, tuple[int, int]] = {
            vocab[left + right]: (vocab[left], vocab[right])  # type: ignore[index]
            for left, right in reversed(model.get("merges", []))
        }

    def __call__(self, ids: list[int], rng: random.Random) -> list[int]:
        if not self.halves:
            return ids
        done, waiting = [], ids[::-1]
        while waiting:
            token = waiting.pop()
            if token in self.halves and rng.random() < self.rate:
                waiting += self.halves[token][::-1]
            else:
                done.append(token)
        return done
