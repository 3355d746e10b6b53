"""Linear layers for a CPU, with their weights laid out once in the order that the kernels read them."""

import warnings

import torch
from torch import Tensor, nn

from hf_syncmt.inference.hardware import has_fbgemm, has_vnni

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
        scales = weight.abs().amax(dim=1).float().clamp(min=1e-12) / levels
        rounded = (weight / scales[:, None]).round_().to(torch.int8)
        # oneDNN's kernel for AVX2 is the slower one, most of all on few tokens.
        kernel = FbgemmProduct if has_fbgemm() and not has_vnni() else OneDnnProduct
        self.multiply = kernel(rounded, scales)
        self.offset = None if bias is None else bias.to(dtype, copy=True)
        self.dtype = dtype

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens.float()
        largest = tokens.abs().amax(dim=1, keepdim=True).clamp_(min=1e-12)
        product = self.multiply(tokens, largest)
        if self.offset is None:
            return product.mul_(largest).to(self.dtype)
        return torch.addcmul(self.offset, product, largest, out=product).to(self.dtype)


class Int8Output(Int8Linear):
    """The output projection. Its logits differ from the exact ones by a constant, which a softmax ignores.

    Pretrained models have features that are huge in the hidden state and the same for every word. They would
    use up the range of a byte, so each feature is rescaled by how much it tells the words apart.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        spread, mean = torch.std_mean(weight.float(), dim=0)  # [d_model]
        spread.clamp_(min=1e-12)
        super().__init__((weight - mean).div_(spread), bias, torch.float32)
        self.spread = spread

    def forward(self, tokens: Tensor) -> Tensor:
        return super().forward(tokens * self.spread)


class OneDnnProduct:
    """`tokens / largest`, rounded to bytes, times int8 weights, [output, input], with their scales."""

    def __init__(self, weight: Tensor, scales: Tensor) -> None:
        packed = torch.ops.onednn.qlinear_prepack(weight, [TYPICAL_ROWS, weight.shape[1]])
        # Inputs are shifted by 128 to be unsigned. Told so, oneDNN would add up the weights at every call.
        unshift = weight.sum(dim=1) * scales * (-128 / 127)
        self.weights = packed, scales, torch.zeros(len(weight), dtype=torch.int64), unshift
        self.middle = torch.tensor(128.5)  # The zero of unsigned bytes, and a half so that truncating rounds.

    def __call__(self, tokens: Tensor, largest: Tensor) -> Tensor:
        unsigned = torch.addcdiv(self.middle, tokens, largest, value=127).to(torch.uint8)
        return torch.ops.onednn.qlinear_pointwise.default(
            unsigned, 1 / 127, 0, *self.weights, 1.0, 0, torch.float32, "none", [], ""
        )


class FbgemmProduct:
    """The same product by FBGEMM, which rounds its input itself."""

    def __init__(self, weight: Tensor, scales: Tensor) -> None:
        zero_points = torch.zeros(len(weight), dtype=torch.int64)
        with warnings.catch_warnings():
            # Once the type is gone, oneDNN takes over; there is nothing for a user to do.
            warnings.filterwarnings("ignore", ".*quantized tensor creation")
            quantized = torch._make_per_channel_quantized_tensor(weight, scales.double(), zero_points, 0)
        self.packed = torch.ops.quantized.linear_prepack(quantized, None)

    def __call__(self, tokens: Tensor, largest: Tensor) -> Tensor:
        return torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32.default(
            tokens / largest, 1 / 127, 128, self.packed
        )
