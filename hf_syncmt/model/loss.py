"""Label-smoothed cross-entropy that never holds all the logits.

The logits are the largest tensor in training. Taking them a block of tokens at a time, and turning each block
into its gradient at once, keeps them in the processor's cache and out of the autograd graph.
"""

from typing import Any

import torch
from torch import Tensor

from .masks import attention_dtype


def block_rows(hidden: Tensor, vocab_size: int) -> int:
    """Tokens whose logits are held at once: few enough for the cache, enough to repay reading the weights."""
    return max(96, 2**21 // vocab_size) if hidden.is_cpu else max(1024, 2**27 // vocab_size)


def cross_entropy(
    hidden: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    labels: Tensor,
    token_weights: Tensor,
    smoothing: float,
) -> Tensor:
    """The weighted sum of the tokens' losses. `hidden` is [token, d_model] and `weight` [vocab, d_model]."""
    return _CrossEntropy.apply(
        hidden, weight, bias, labels, token_weights, smoothing, torch.is_grad_enabled()
    )


class _CrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        hidden: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        labels: Tensor,
        token_weights: Tensor,
        smoothing: float,
        learning: bool,
    ) -> Tensor:
        dtype, vocab_size = attention_dtype(hidden), len(weight)
        table = weight.to(dtype)
        # A GPU's time goes into moving the logits, and its softmax adds up in fp32 even if they are bf16.
        precision = dtype if learning and hidden.is_cuda and dtype == torch.bfloat16 else torch.float32
        loss = hidden.new_zeros((), dtype=torch.float32)
        to_hidden, to_weight, to_bias = (
            torch.zeros_like(tensor) if learning and needed and tensor is not None else None
            for tensor, needed in zip((hidden, weight, bias), context.needs_input_grad, strict=False)
        )
        # The weight's gradient is as large as the weight, so it is added up once a span, not once a block.
        rows = block_rows(hidden, vocab_size)
        span = rows * -(-1024 // rows)
        for start in range(0, len(hidden), span):
            part = slice(start, start + span)
            states, scale = hidden[part].to(dtype), token_weights[part, None]
            logits = torch.nn.functional.linear(states, table, None if bias is None else bias.to(dtype))
            blocks = zip(logits.split(rows), labels[part, None].split(rows), strict=True)
            losses = torch.cat([_score_block(block, truth, smoothing, precision) for block, truth in blocks])
            loss += (losses * scale).sum()
            if to_hidden is not None:
                to_hidden[part] = (logits @ table) * scale
            # fp16 would flush the product with a weight of 1 / tokens to zero, so most of it comes after.
            largest = scale.max().clamp(min=1e-30)
            if to_weight is not None:
                to_weight.addcmul_(logits.T @ (states * (scale / largest)).to(dtype), largest)
            if to_bias is not None:
                to_bias.addcmul_(((scale / largest).to(dtype).T @ logits)[0], largest)
        context.gradients = to_hidden, to_weight, to_bias
        return loss

    @staticmethod
    def backward(context: Any, to_loss: Tensor) -> tuple[Tensor | None, ...]:
        gradients = (None if gradient is None else gradient * to_loss for gradient in context.gradients)
        return *gradients, None, None, None, None


def _score_block(logits: Tensor, labels: Tensor, smoothing: float, precision: torch.dtype) -> Tensor:
    """Return the losses, [token, 1], and overwrite `logits`, [token, vocab], with their gradient."""
    scores = logits.to(precision)
    mean = scores.mean(dim=1, keepdim=True, dtype=torch.float32)
    target = (1 - smoothing) * scores.gather(1, labels).float() + smoothing * mean
    top = scores.amax(dim=1, keepdim=True)
    probabilities = scores.softmax(dim=1, dtype=precision)  # Unless it is told, autocast makes it fp32.
    # The top token's probability gives the log of the normaliser without a second exponential.
    losses = top - probabilities.amax(dim=1, keepdim=True).float().log() - target
    at_labels = probabilities.gather(1, labels).float() + (smoothing - 1)
    probabilities.scatter_(1, labels, at_labels.to(precision))
    torch.sub(probabilities, smoothing / logits.shape[1], out=logits)
    return losses
