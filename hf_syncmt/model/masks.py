"""Who may read what, as additive attention biases that are built once and serve every layer."""

import torch
from torch import Tensor

from .packing import Packing

# Under one softmax, a given translation's head start on the partners that are still being written. Nothing in
# a key says which it is, and the one that knows the answer would be drowned by the many that do not.
GIVEN_LOGIT = 4.0


def as_bias(visible: Tensor, dtype: torch.dtype) -> Tensor:
    """Finite, so that a padding query, which sees nothing, gives numbers rather than NaN."""
    return (~visible).to(dtype).mul_(torch.finfo(dtype).min / 2)


def attention_dtype(hidden: Tensor) -> torch.dtype:
    device = hidden.device.type
    return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else hidden.dtype


class AttentionMasks:
    """What the tokens of one pass through a stack can see.

    Queries belong to `reader` languages. Keys belong to the readers, in the same order, and then to any
    given translations. `own` is [batch, reader, query, key]. `others` is [batch, reader, query, language,
    key], or None when every language is alone; its entries for the reader itself are ignored.
    """

    def __init__(
        self,
        packing: Packing,
        own: Tensor,
        others: Tensor | None,
        *,
        given: Tensor | None = None,
        pooled: bool = False,
        heads: int,
        position_bias: Tensor | None,
        dtype: torch.dtype,
    ) -> None:
        self.packing = packing
        self.given = given  # [batch, language]: the translations that are read whole.
        self.listening: list[Tensor] | None = None  # If a list, each layer adds its [token, language] shares.
        self.partners: Tensor | None = None  # [token, language]: the partners that a token can read.

        def per_language(visible: Tensor) -> Tensor:
            """[batch, language, query, key] to [batch, head * language, query, key]."""
            bias = as_bias(visible, dtype)[:, None]
            if position_bias is not None:
                readers = visible.shape[2] // position_bias.shape[1]
                bias = bias + position_bias.to(dtype).repeat(1, readers, 1)[:, None]
            return bias.expand(-1, heads, -1, -1, -1).flatten(1, 2)

        if others is None or pooled:
            self.own_bias = per_language(own)
        if others is None:
            return
        batch, readers, queries, languages, _ = others.shape
        itself = torch.eye(readers, languages, dtype=torch.bool, device=own.device)
        self.itself = packing.pack(itself.expand(batch, queries, -1, -1))  # [token, language]
        itself = itself[:, None, :, None]
        others = others & ~itself
        self.partners = packing.pack(others.any(dim=4).transpose(1, 2))
        if pooled:
            # [batch, head, reader * query, language * key]
            bias = as_bias(others, dtype)
            if given is not None:
                bias += GIVEN_LOGIT * given[:, None, None, :, None]
            self.partner_bias = bias.reshape(batch, 1, readers * queries, -1)
            if position_bias is not None:
                self.partner_bias = self.partner_bias + position_bias.to(dtype).repeat(1, readers, languages)
        else:
            everyone = others | (own[:, :, :, None] & itself)
            self.pair_bias = per_language(everyone.flatten(1, 2).transpose(1, 2))
            # Where each token's reading of its own language lies among [token * language] pairs.
            tokens = torch.arange(len(self.itself), device=own.device)
            self.own_pair = tokens * languages + self.itself.byte().argmax(dim=1)
