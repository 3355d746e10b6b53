"""Cross-lingual attention: how a language combines what it reads in itself and in its partners.

Equation numbers are those of Wang, Zhang and Zong (2022).
"""

from functools import reduce

import torch
from torch import Tensor, nn
from torch.nn import functional

from .adapters import weight_of
from .attention import SelfAttention, Store, join_heads, split_heads
from .configuration import SyncMTConfig
from .masks import AttentionMasks, as_bias


def shares(sizes: Tensor) -> Tensor:
    return functional.normalize(sizes.float(), p=1, dim=-1)


def chain(tokens: Tensor, matrices: list[Tensor]) -> Tensor:
    """Multiply by each matrix in turn; the matrices first, if they have fewer rows than there are tokens."""
    if len(tokens) > len(matrices[0]):
        return tokens @ reduce(torch.matmul, matrices)
    return reduce(torch.matmul, matrices, tokens)


class InterpolatedFusion(SelfAttention):
    """Eqs. 9 and 10: the partners are added at a fixed weight, each through an activation if nonlinear."""

    def __init__(self, config: SyncMTConfig, heads: int) -> None:
        super().__init__(config, heads)
        self.partner_weight = config.fusion_weight
        self.activation = getattr(torch, config.fusion_activation) if config.fusion == "nonlinear" else None

    def mix(self, hidden: Tensor, query: Tensor, key: Tensor, value: Tensor, masks: AttentionMasks) -> Tensor:
        assert masks.partners is not None
        pairs = self.read_pairs(query, key, value, masks)  # [token, language, width]
        partners = self.partner_weight * (self.activation(pairs) if self.activation else pairs)
        terms = torch.where(masks.itself[..., None], pairs, partners * masks.partners[..., None])
        if masks.listening is not None:
            masks.listening.append(shares(terms.norm(dim=-1)))
        return self.project(terms.sum(dim=1))


class AttentionFusion(SelfAttention):
    """Eq. 11: what a language read in itself is the query over what it read in each language.

    As printed, the equation projects every pair three times. The projections are affine, so the key's folds
    into the query (`probe`) and the value's moves behind the weighted sum (`project`). That leaves two
    products a token, however many languages there are.
    """

    def __init__(self, config: SyncMTConfig, heads: int) -> None:
        super().__init__(config, heads)
        self.own_logit = config.fusion_own_logit
        self.fusion_scale = config.d_model**-0.5
        self.fusion_q, self.fusion_k, self.fusion_v = (
            nn.Linear(config.d_model, config.d_model) for _ in range(3)
        )

    def probe(self, own: Tensor) -> Tensor:
        """The vector whose dot product with a pair is that pair's logit, but for a shared constant."""
        back = [weight_of(self.fusion_k), weight_of(self.out_proj)]
        offset = self.fusion_q(self.out_proj(own.new_zeros(1, self.width))) @ back[0] @ back[1]
        product = chain(own, [back[1].T, weight_of(self.fusion_q).T, *back])
        return (product + offset) * self.fusion_scale

    def project(self, read: Tensor) -> Tensor:
        offset = self.fusion_v(self.out_proj(read.new_zeros(1, self.width)))
        return chain(read, [weight_of(self.out_proj).T, weight_of(self.fusion_v).T]) + offset

    def mix(self, hidden: Tensor, query: Tensor, key: Tensor, value: Tensor, masks: AttentionMasks) -> Tensor:
        assert masks.partners is not None
        pairs = self.read_pairs(query, key, value, masks)  # [token, language, width]
        own = pairs.flatten(0, 1).index_select(0, masks.own_pair)
        logits = (pairs * self.probe(own)[:, None]).sum(dim=-1)
        bias = as_bias(masks.partners | masks.itself, torch.float32).add_(masks.itself, alpha=self.own_logit)
        weights = (logits + bias).softmax(dim=-1)
        if masks.listening is not None:
            masks.listening.append(weights)
        return self.project((weights[:, None].to(pairs.dtype) @ pairs).squeeze(1))


class GatedFusion(SelfAttention):
    """The partners are read by heads of their own, and added through a gate.

    A token looks for the partners' states that resemble its own, so its query is its own key, corrected.
    One softmax covers all their tokens, so a head can go to whichever partner has got furthest. The added
    branch starts at zero: turning it on leaves a trained model as it was.
    """

    pooled = True

    def __init__(self, config: SyncMTConfig, heads: int) -> None:
        super().__init__(config, heads)
        self.partner_q = nn.Linear(config.d_model, self.width)
        self.partner_gate = nn.Linear(config.d_model, heads)
        self.partner_out = nn.Linear(self.width, config.d_model, bias=False)

    def as_given(self, value: Tensor) -> Tensor:
        """Pair each key with the next value, so that finding the place yields what the translator wrote."""
        return functional.pad(value[:, :, :, 1:], (0, 0, 0, 1))

    def forward(self, hidden: Tensor, masks: AttentionMasks, store: Store | None = None) -> Tensor:
        query, own_key, value = split_heads(self.qkv_proj(hidden), masks.packing, self.heads, self.head_dim)
        key, value = store(own_key, value) if store else (own_key, value)
        own = self.project(self.read_own(query, key, value, masks))
        if masks.partners is None:
            return own
        if masks.given is not None and store is None:  # A cache holds the values of given translations ready.
            value = torch.where(masks.given[:, None, :, None, None], self.as_given(value), value)
        query = own_key + split_heads(self.partner_q(hidden), masks.packing, self.heads, self.head_dim)[0]
        read = join_heads(self.read_pooled(query, key, value, masks.partner_bias), masks.packing)
        gate = self.partner_gate(hidden).sigmoid() * masks.partners.any(dim=1, keepdim=True)  # [token, head]
        partners = self.partner_out((read.unflatten(1, (self.heads, -1)) * gate[..., None]).flatten(1))
        if masks.listening is not None:
            received = self._split_by_language(query, key, gate, masks) * partners.norm(dim=1, keepdim=True)
            masks.listening.append(shares(received + masks.itself * own.norm(dim=1, keepdim=True)))
        return own + partners

    def _split_by_language(self, query: Tensor, key: Tensor, gate: Tensor, masks: AttentionMasks) -> Tensor:
        """Each partner's share of the gated attention, [token, language]."""
        languages = key.shape[2]
        # Reading values that only name their language gives the attention that each language received.
        names = torch.eye(languages).to(key)[:, None].expand(*key.shape[:4], languages)
        received = join_heads(self.read_pooled(query, key, names, masks.partner_bias), masks.packing)
        return shares((received.unflatten(1, (self.heads, languages)) * gate[..., None]).sum(dim=1))


FUSIONS: dict[str, type[SelfAttention]] = {
    "none": SelfAttention,
    "linear": InterpolatedFusion,
    "nonlinear": InterpolatedFusion,
    "attention": AttentionFusion,
    "gated": GatedFusion,
}
