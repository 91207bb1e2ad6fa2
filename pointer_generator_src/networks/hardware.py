"""What a device can do natively. torch emulates the rest, correctly but slowly."""

import torch


def _cpu_has(check: str) -> bool:
    """These come with AVX-512, so ATEN_CPU_CAPABILITY=avx2 turns them off too."""
    return x86_vector_bits() == 512 and bool(getattr(torch.cpu, check, bool)())


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and _cpu_has("_is_avx512_bf16_supported")


def has_vnni() -> bool:
    """Whether the CPU adds int8 products into 32 bits. Without this, pairs are added in 16."""
    return _cpu_has("_is_vnni_supported")


def x86_vector_bits() -> int:
    """0 on another architecture."""
    return {"AVX2": 256, "AVX512": 512}.get(torch.backends.cpu.get_cpu_capability(), 0)
