"""BLEU and chrF from sacreBLEU, each with the signature that says how it was computed."""

from collections.abc import Sequence
from dataclasses import dataclass

from sacrebleu.metrics import BLEU, CHRF

from hf_syncmt.languages import is_unspaced, script_of
from hf_syncmt.model.errors import SyncMTError

# sacreBLEU's other tokenisers need a download or a MeCab dictionary, so scores would vary by machine.
TOKENIZERS = ("13a", "intl", "zh", "char", "none")


@dataclass(frozen=True)
class Scores:
    bleu: float
    chrf: float
    bleu_signature: str
    chrf_signature: str
    rows: int


def score(
    hypotheses: Sequence[str | None],
    references: Sequence[str | None],
    language: str,
    tokenize: str | None = None,
) -> Scores:
    """Corpus scores over the rows that have a reference. A missing hypothesis counts as an empty one."""
    kept_hypotheses, kept_references = referenced(hypotheses, references)
    if not kept_references:
        raise SyncMTError(f"No row has a reference in {language}.")
    bleu, chrf = bleu_metric(language, tokenize), CHRF()
    return Scores(
        bleu=bleu.corpus_score(kept_hypotheses, [kept_references]).score,
        chrf=chrf.corpus_score(kept_hypotheses, [kept_references]).score,
        bleu_signature=str(bleu.get_signature()),
        chrf_signature=str(chrf.get_signature()),
        rows=len(kept_references),
    )


def referenced(
    hypotheses: Sequence[str | None], references: Sequence[str | None]
) -> tuple[list[str], list[str]]:
    """Both sides of the rows that have a reference."""
    if len(hypotheses) != len(references):
        raise SyncMTError(f"There are {len(hypotheses)} translations for {len(references)} references.")
    pairs = [(h or "", r) for h, r in zip(hypotheses, references, strict=True) if r and r.strip()]
    return [hypothesis for hypothesis, _ in pairs], [reference for _, reference in pairs]


def bleu_metric(language: str, tokenize: str | None = None) -> BLEU:
    check_tokenizer(tokenize)
    # `force` silences the warning about tokenised text, which is just what "none" is for.
    return BLEU(tokenize=tokenize or default_tokenizer(language), force=tokenize == "none")


def check_tokenizer(tokenize: str | None) -> None:
    if tokenize not in (None, *TOKENIZERS):
        raise SyncMTError(f"BLEU has no tokeniser {tokenize!r}. Choose from {', '.join(TOKENIZERS)}.")


def default_tokenizer(language: str) -> str:
    script = script_of(language)
    if script in ("Hans", "Hant", "Hani"):
        return "zh"
    # Korean has spaces, but they part whole phrases, and writers disagree on where they go.
    return "char" if script in ("Kore", "Hang") or is_unspaced(language) else "13a"
