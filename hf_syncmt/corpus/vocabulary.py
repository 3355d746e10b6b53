"""Learning a subword vocabulary."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.tokenization import SyncMTTokenizer
from hf_syncmt.text.masking import MASKS

PAD, EOS = "<pad>", "</s>"
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]

# A piece is a word, a digit, a mask or a run of other signs, with the space before it. Letters and signs
# never share one, so no merge can spell `</s>`, `<2de>` or `<0x41>`. Single digits make numbers easy to copy.
_MASK = f"{MASKS[0]}-{MASKS[-1]}"
PIECE = rf"[{_MASK}]| ?[\p{{L}}\p{{M}}]+| ?\p{{N}}| ?[^\s\p{{L}}\p{{M}}\p{{N}}{_MASK}]+|\s"


def language_token(code: str) -> str:
    return f"<2{code}>"


def train_tokenizer(texts: Iterable[str], languages: Sequence[str], vocab_size: int) -> SyncMTTokenizer:
    """Byte-pair encoding that loses nothing: a character that it lacks is spelt in bytes.

    The vocabulary is smaller than `vocab_size` if the texts run out of pairs to merge.
    """
    special = [PAD, EOS, *map(language_token, languages)]
    fixed = [*special, *BYTES, *MASKS]
    room = vocab_size - len(fixed)
    if room < 1:
        raise SyncMTError(f"vocab_size is {vocab_size}, but tags, bytes and masks alone take {len(fixed)}.")
    tokenizer = Tokenizer(models.BPE())
    # The added space makes a word the same token at the start of a text as inside it.
    tokenizer.normalizer = normalizers.Prepend(" ")
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(PIECE), "isolated")
    tokenizer.decoder = decoders.Sequence(
        [decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1, 0)]
    )
    texts = list(texts)
    # Chinese and Japanese have enough rare characters to fill a small vocabulary, leaving no room for words.
    # The trainer could cut them itself, but would break ties differently in every process.
    counts = Counter(" ".join(["", *texts]))
    alphabet = sorted(counts, key=lambda sign: (-counts[sign], sign))[: max(1, room // 2)]
    trainer = trainers.BpeTrainer(
        vocab_size=room, initial_alphabet=alphabet, limit_alphabet=len(alphabet), show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)

    learned = json.loads(tokenizer.to_str())["model"]
    pieces = dict.fromkeys([*fixed, *sorted(learned["vocab"], key=learned["vocab"].get)])
    vocab = {piece: n for n, piece in enumerate(pieces)}
    tokenizer.model = models.BPE(vocab, [tuple(pair) for pair in learned["merges"]], byte_fallback=True)
    tokenizer.add_special_tokens(special)
    return SyncMTTokenizer(tokenizer_object=tokenizer, pad_token=PAD, eos_token=EOS)
