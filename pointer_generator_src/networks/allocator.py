"""Keep glibc from handing each step's temporaries back to the kernel.

By default every large tensor is unmapped when freed and its pages are faulted in again a moment
later, which costs CPU decoding several percent and CPU training more.
"""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # option numbers from malloc.h


def reuse_freed_memory() -> None:
    """Affects the whole process: up to 256 MiB that it has freed stays with it."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, 32 * 2**20)  # the most that glibc allows
        mallopt(_TRIM_THRESHOLD, 256 * 2**20)
