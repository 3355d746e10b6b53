"""Tokens with and without their padding.

Attention needs a grid, [batch, position, language, ...], where a position is a time step in training and
a beam in search. Everything else works on the real tokens alone, [token, ...], because much of the grid is
empty: languages differ in length, rows lack languages, and searches end at different times.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional


class Packing:
    def __init__(self, real: Tensor, keep_all: bool = False) -> None:
        """`real` is [batch, position, language]. `keep_all` packs the padding too, for a fixed shape."""
        self.real = real
        self.index = None if keep_all or real.all() else real.flatten().nonzero().squeeze(1)

    def pack(self, grid: Tensor) -> Tensor:
        """[batch, position, language, ...] to [token, ...]."""
        tokens = grid.flatten(0, 2)
        return tokens if self.index is None else tokens.index_select(0, self.index)

    def unpack(self, tokens: Tensor) -> Tensor:
        """[token, ...] to [batch, position, language, ...], with zeros as padding."""
        if self.index is not None:
            tokens = tokens.new_zeros(self.real.numel(), *tokens.shape[1:]).index_put_((self.index,), tokens)
        return tokens.unflatten(0, self.real.shape)


def close_gaps(ids: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
    """Move the real tokens of [batch, time, language] to the front, and drop the columns left empty."""
    order = (~real).byte().argsort(dim=1, stable=True)[:, : int(real.sum(1).max())]
    return ids.gather(1, order), real.gather(1, order)


def packed_indices(real: Tensor) -> Tensor:
    """Where packing puts each real token of [batch, position, language], as [batch, language, position]."""
    return real.flatten().cumsum(dim=0).view(real.shape).mT - 1


def spread(tokens: Tensor, real: Tensor) -> Tensor:
    """The grid of which `tokens`, [token, n], is `grid[real]`, with zeros as padding."""
    return tokens.new_zeros(*real.shape, tokens.shape[1]).index_put_((real,), tokens)


def pad_rows(rows: Sequence[Sequence[int]], padding: int) -> Tensor:
    """Ids of any lengths as [row, position], on the CPU."""
    width = max(map(len, rows))
    return torch.tensor([[*row] + [padding] * (width - len(row)) for row in rows], dtype=torch.long)


def pad_to(tensor: Tensor, length: int, padding: float = -1) -> Tensor:
    """Lengthen the last axis."""
    more = length - tensor.shape[-1]
    return functional.pad(tensor, (0, more), value=padding) if more else tensor
