"""How a stack learns where its tokens stand: added to the embeddings, or as a bias on attention."""

import math

import torch
from torch import Tensor, nn

from .configuration import SyncMTConfig
from .errors import SyncMTError
from .layers import Dropout, make_norm


class Positions(nn.Module):
    def __init__(self, config: SyncMTConfig, heads: int, causal: bool) -> None:
        super().__init__()
        self.config = config
        self.causal = causal
        if config.positions == "learned":
            self.table = nn.Embedding(config.max_position_embeddings + config.position_offset, config.d_model)
        if config.positions == "relative":
            self.table = nn.Embedding(config.relative_attention_num_buckets, heads)
        self.norm = make_norm(config) if config.normalize_embedding else nn.Identity()
        self.dropout = Dropout(config.dropout)

    def check_length(self, length: int) -> None:
        if length > self.config.max_position_embeddings:
            raise SyncMTError(
                f"A sequence has {length} tokens; the model takes {self.config.max_position_embeddings}."
            )

    def forward(self, embeddings: Tensor, times: Tensor) -> Tensor:
        """The stack's input, from `embeddings` [token, d_model] at `times` [token] or [1]."""
        if self.config.scale_embedding:
            embeddings = embeddings * math.sqrt(self.config.d_model)
        if self.config.positions != "relative":
            embeddings = embeddings + self.signals(times).to(embeddings.dtype)
        return self.dropout(self.norm(embeddings))

    def signals(self, times: Tensor) -> Tensor:
        """What is added to the embeddings at `times`: [time, d_model]."""
        times = times + self.config.position_offset
        if self.config.positions == "learned":
            return self.table(times)
        half = self.config.d_model // 2
        divisor = half - 1 if self.config.positions == "fairseq" else half
        frequencies = torch.exp(torch.arange(half, device=times.device) * (-math.log(10000) / divisor))
        angles = times[:, None] * frequencies
        return torch.cat([angles.sin(), angles.cos()], dim=1)

    def attention_bias(self, query_times: Tensor, key_times: Tensor) -> Tensor | None:
        """T5's relative bias, [head, query, key]. It goes by time alone, whichever language a key is in."""
        if self.config.positions != "relative":
            return None
        offset = key_times[None, :] - query_times[:, None]
        buckets = self.config.relative_attention_num_buckets
        if self.causal:
            # The later words of a given translation count as standing here.
            return self.table(self._bucket((-offset).clamp(min=0), buckets)).permute(2, 0, 1)
        side = (offset > 0) * (buckets // 2)
        return self.table(side + self._bucket(offset.abs(), buckets // 2)).permute(2, 0, 1)

    def _bucket(self, distance: Tensor, buckets: int) -> Tensor:
        """Half of the buckets hold one distance each; the others widen logarithmically."""
        exact = buckets // 2
        reach = math.log(self.config.relative_attention_max_distance / exact)
        far = exact + (torch.log(distance.clamp(min=exact) / exact) / reach * (buckets - exact)).long()
        return torch.where(distance < exact, distance, far.clamp(max=buckets - 1))
