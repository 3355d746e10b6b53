"""The settings of a model: its size, its languages and how they read each other."""

from collections.abc import Sequence
from dataclasses import field
from types import UnionType
from typing import Any, get_args, get_origin

from transformers import PreTrainedConfig
from transformers.activations import ACT2FN

from .directions import ModelLanguages
from .errors import SyncMTError

FORMAT_VERSION = 1

CHOICES = {
    "fusion": ("none", "linear", "nonlinear", "attention", "gated"),
    "fusion_activation": ("tanh", "relu", "sigmoid"),
    "tag_position": ("decoder", "source"),
    "activation_function": tuple(ACT2FN),
    "norm": ("layer", "rms"),
    "positions": ("sinusoidal", "fairseq", "learned", "relative"),
}


def _fits(value: Any, kind: Any) -> bool:
    if isinstance(kind, UnionType):
        return any(_fits(value, option) for option in get_args(kind))
    return isinstance(value, int | float if kind is float else get_origin(kind) or kind)


class SyncMTConfig(PreTrainedConfig, ModelLanguages):
    """BART's field names, with the IWSLT size of Wang et al. (2022) as the default size."""

    model_type = "syncmt"
    attribute_map = {  # noqa: RUF012
        "hidden_size": "d_model",
        "num_attention_heads": "encoder_attention_heads",
        "num_hidden_layers": "encoder_layers",
    }

    format_version: int = FORMAT_VERSION
    is_encoder_decoder: bool = True

    # Languages
    languages: dict[str, Any] = field(default_factory=dict)  # Target code to its tag: a token id or a list.
    tag_position: str = "decoder"
    directions: dict[str, list[str]] | None = None  # Source to trained targets; None is all to all.
    max_sentence_length: int = 128  # The pipeline cuts longer sources into pieces.
    low_confidence: float = -1.0  # The pipeline warns below this mean log-probability per token.

    # How the languages read each other
    fusion: str = "gated"
    fusion_weight: float = 0.1  # The lambda of linear and nonlinear fusion.
    fusion_activation: str = "tanh"
    fusion_own_logit: float = 3.0  # A language's head start on its partners in attention fusion.
    group_size: int | None = None  # The most languages that are written together.
    reads_partners: bool = True  # If false, only given translations are read, not those being written.
    reads_ahead: bool = True  # Whether all of a given translation is read, or only the prefix so far.

    # Size
    vocab_size: int = 32000
    d_model: int = 512
    encoder_layers: int = 6
    decoder_layers: int = 6
    encoder_attention_heads: int = 4
    decoder_attention_heads: int = 4
    encoder_ffn_dim: int = 1024
    decoder_ffn_dim: int = 1024
    max_position_embeddings: int = 1024
    tie_word_embeddings: bool = True  # The output projection is the decoder's embedding.
    share_encoder_decoder_embeddings: bool = True

    dropout: float = 0.1
    attention_dropout: float = 0.0
    activation_dropout: float = 0.0

    # Where the pretrained families differ
    activation_function: str = "relu"
    gated_ffn: bool = False
    norm: str = "layer"
    layer_norm_eps: float = 1e-5
    normalize_before: bool = True  # Pre-norm, with a final norm after each stack.
    normalize_embedding: bool = False
    scale_embedding: bool = True
    scale_attention: bool = True
    scale_decoder_outputs: bool = False
    bias: bool = True
    logits_bias: bool = False
    d_kv: int | None = None  # A head's width, if not d_model / heads.
    decoder_vocab_size: int | None = None
    positions: str = "sinusoidal"  # "fairseq" sinusoids divide by half the width less one.
    position_offset: int = 0
    relative_attention_num_buckets: int = 32
    relative_attention_max_distance: int = 128

    pad_token_id: int = 0
    eos_token_id: int = 1
    decoder_start_token_id: int = 1  # Starts the decoder when the tag is in the source.

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        self.check()

    def check(self) -> None:
        if isinstance(self.format_version, int) and self.format_version > FORMAT_VERSION:
            raise SyncMTError(
                f"This checkpoint has format version {self.format_version}, but this release of hf-syncmt "
                f"reads up to version {FORMAT_VERSION}: upgrade hf-syncmt."
            )
        for name, kind in SyncMTConfig.__annotations__.items():
            if not _fits(getattr(self, name), kind):
                raise SyncMTError(f"{name} is {getattr(self, name)!r}, which is of the wrong type.")
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise SyncMTError(f"{name} is {getattr(self, name)!r}; choose from {', '.join(choices)}.")
        for heads in (self.encoder_attention_heads, self.decoder_attention_heads):
            if heads < 1 or (self.d_kv is None and self.d_model % heads):
                raise SyncMTError(f"d_model {self.d_model} does not divide into {heads} attention heads.")
        for name in ("dropout", "attention_dropout", "activation_dropout"):
            if not 0 <= getattr(self, name) < 1:
                raise SyncMTError(f"{name} is {getattr(self, name)}; it must be at least 0 and below 1.")
        if self.group_size is not None and self.group_size < 1:
            raise SyncMTError(f"group_size is {self.group_size}; it must be at least 1.")
        in_decoder = self.tag_position == "decoder"
        vocab_size = self.target_vocab_size if in_decoder else self.vocab_size
        for code in self.languages:
            tag = self.tag(code)
            if (in_decoder and not tag) or not all(0 <= token < vocab_size for token in tag):
                raise SyncMTError(f"The tag of {code}, {tag}, must be token ids below {vocab_size}.")

    @property
    def target_vocab_size(self) -> int:
        return self.decoder_vocab_size or self.vocab_size

    @property
    def max_sentence_tokens(self) -> int:
        """The most tokens that fit beside any language's tag."""
        return self.max_position_embeddings - max(len(self.tag(code)) for code in self.languages)

    @property
    def writes_together(self) -> bool:
        """Whether the languages that are being written read each other."""
        return self.fusion != "none" and self.reads_partners

    def tag(self, code: str) -> list[int]:
        tag = self.languages[code]
        return [tag] if isinstance(tag, int) else list(tag)

    def prefix(self, code: str, side: str = "decoder") -> list[int]:
        """What the "source" or the "decoder" starts with for the target `code`."""
        if side == self.tag_position:
            return self.tag(code)
        return [self.decoder_start_token_id] if side == "decoder" else []

    def groups(self, codes: Sequence[str]) -> list[list[str]]:
        """Split languages into the groups that are written together, whatever order they came in."""
        codes = sorted(codes)
        count = -(-len(codes) // self.group_size) if self.group_size and self.writes_together else 1
        return [codes[len(codes) * n // count : len(codes) * (n + 1) // count] for n in range(count)]
