"""What a device can do natively. torch emulates the rest, correctly but slowly."""

import torch


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    # It comes with AVX-512, so ATEN_CPU_CAPABILITY=avx2 turns it off too.
    has_avx512 = device.type == "cpu" and x86_vector_bits() == 512
    return has_avx512 and bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())


def has_avx2_alone() -> bool:
    """Neither AVX-512 nor the VNNI of Intel's newer laptops, which only a recent torch reports."""
    found: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    # A CPU with AVX-512 that was told to use only AVX2 stands for an older one.
    has_laptop_vnni = found.get("avx_vnni") and not found.get("avx512_f")
    return x86_vector_bits() == 256 and not has_laptop_vnni


def x86_vector_bits() -> int:
    """0 on another architecture."""
    return {"AVX2": 256, "AVX512": 512}.get(torch.backends.cpu.get_cpu_capability(), 0)
