"""What this machine computes quickly."""

import os

import torch


def _cpu_has(*features: str) -> bool:
    capabilities = torch.cpu.get_capabilities()
    # oneDNN, which runs the matrix products, can be capped below what the processor has.
    cap = os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper()
    capped = cap in ("SSE41", "AVX", "AVX2", "AVX512_CORE")
    return torch.backends.mkldnn.is_available() and not capped and any(map(capabilities.get, features))


def has_fast_bf16(device: torch.device) -> bool:
    """Where bf16 is emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and _cpu_has("avx512_bf16", "amx_bf16")
