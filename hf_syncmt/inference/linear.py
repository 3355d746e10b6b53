"""Linear layers for a CPU, with their weights laid out once in the order that oneDNN's kernels read them."""

import torch
from torch import Tensor, nn

from hf_syncmt.inference.hardware import has_vnni

TYPICAL_ROWS = 64  # Only a hint for the layout: any number of rows works.


class PackedLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.to(dtype).contiguous(), TYPICAL_ROWS)
        self.offset = None if bias is None else bias.to(dtype, copy=True)

    def forward(self, tokens: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise.default(tokens, self.packed, self.offset, "none", [], "")


class Int8Linear(nn.Module):
    """Weights with a scale for each output, and inputs with a scale for each token.

    One scale for all the input would be a little faster, but a translation would then depend on its batch.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        super().__init__()
        # Without VNNI, two products are added in 16 bits, which 255 * 63 * 2 just fits.
        levels = 127 if has_vnni() else 63
        self.scales = weight.abs().amax(dim=1).float().clamp(min=1e-12) / levels
        rounded = (weight / self.scales[:, None]).round_().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(rounded, [TYPICAL_ROWS, weight.shape[1]])
        self.zero_points = torch.zeros(len(weight), dtype=torch.int64)
        # Inputs are shifted by 128 to be unsigned. Told so, oneDNN would add up the weights at every call.
        self.unshift = rounded.sum(dim=1) * self.scales * (-128 / 127)
        self.offset = None if bias is None else bias.to(dtype, copy=True)
        self.dtype = dtype
        self.middle = torch.tensor(128.5)  # The zero of unsigned bytes, and a half so that truncating rounds.

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens.float()
        largest = tokens.abs().amax(dim=1, keepdim=True).clamp_(min=1e-12)
        unsigned = torch.addcdiv(self.middle, tokens, largest, value=127).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise.default(
            unsigned,
            1 / 127,
            0,
            self.packed,
            self.scales,
            self.zero_points,
            self.unshift,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        )
        if self.offset is None:
            return product.mul_(largest).to(self.dtype)
        return torch.addcmul(self.offset, product, largest, out=product).to(self.dtype)
