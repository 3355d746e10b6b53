"""What this machine computes quickly."""

import os

import torch


def _cpu_has_bf16() -> bool:
    capabilities = torch.cpu.get_capabilities()
    # oneDNN, which runs torch's matrix products, can be capped below what the processor has.
    capped = os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper() in ("SSE41", "AVX", "AVX2", "AVX512_CORE")
    has_it = capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
    return torch.backends.mkldnn.is_available() and not capped and bool(has_it)


def has_fast_bf16(device: torch.device) -> bool:
    """Where bf16 is emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and _cpu_has_bf16()
