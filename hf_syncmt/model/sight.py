"""Who may read what, as additive attention biases that are built once and serve every layer."""

import torch
from torch import Tensor

from .packing import Packing


def as_bias(visible: Tensor, dtype: torch.dtype) -> Tensor:
    """Finite, so that a padding query, which sees nothing, gives numbers rather than NaN."""
    return (~visible).to(dtype).mul_(torch.finfo(dtype).min / 2)


def attention_dtype(hidden: Tensor) -> torch.dtype:
    device = hidden.device.type
    return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else hidden.dtype


class Sight:
    """What the tokens of one pass through a stack can see.

    Queries belong to `reader` languages. Keys belong to the readers, in the same order, and then to any
    given translations. `own` is [batch, query, reader, key]. `others` is [batch, query, reader, key,
    language], or None when every language is alone; its entries for the reader itself are ignored.
    """

    def __init__(
        self,
        packing: Packing,
        own: Tensor,
        others: Tensor | None,
        *,
        pooled: bool = False,
        heads: int,
        position_bias: Tensor | None,
        dtype: torch.dtype,
    ) -> None:
        self.packing = packing
        self.listening: list[Tensor] | None = None  # If a list, each layer adds its [token, language] shares.
        self.heard: Tensor | None = None  # [token, language]: the partners that a token can read.

        def per_language(visible: Tensor) -> Tensor:
            """[batch, language, query, key] to [batch, language * head, query, key]."""
            bias = as_bias(visible, dtype)[:, :, None]
            if position_bias is not None:
                repeats = visible.shape[2] // position_bias.shape[1]
                bias = bias + position_bias.to(dtype).repeat_interleave(repeats, dim=1)
            return bias.expand(-1, -1, heads, -1, -1).flatten(1, 2)

        if others is None or pooled:
            self.own_bias = per_language(own.transpose(1, 2))
        if others is None:
            return
        batch, queries, readers, _, languages = others.shape
        itself = torch.eye(readers, languages, dtype=torch.bool, device=own.device)
        self.itself = packing.pack(itself.expand(batch, queries, -1, -1))  # [token, language]
        others = others & ~itself[:, None]
        self.heard = packing.pack(others.any(dim=3))
        if pooled:
            # [batch, head, query * reader, key * language]
            self.partner_bias = as_bias(others.reshape(batch, 1, queries * readers, -1), dtype)
            if position_bias is not None:
                spread = position_bias.repeat_interleave(readers, dim=1).repeat_interleave(languages, dim=2)
                self.partner_bias = self.partner_bias + spread.to(dtype)
        else:
            everyone = others | (own[..., None] & itself[:, None])
            self.pair_bias = per_language(everyone.flatten(1, 2).permute(0, 3, 1, 2))
