"""Choosing a device and a number format, and using the cores and the memory."""

import ctypes
import platform
from collections.abc import Callable, Generator, Iterable
from functools import cache
from itertools import chain, islice
from typing import Literal

import torch

from seldkit.errors import SeldkitError
from seldkit.workers import side_by_side

Device = Literal["auto", "cpu", "cuda", "mps"]
Precision = Literal["auto", "float32", "bfloat16"]


def pick_device(name: Device) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    available = [kind for kind, is_present in present.items() if is_present]
    if name != "auto" and name not in available:
        raise SeldkitError(f"PyTorch finds no '{name}' device here. Choose from {', '.join(available)}.")
    return torch.device(available[0] if name == "auto" else name)


@cache
def has_fast_bfloat16(device_type: str) -> bool:
    """Whether the hardware computes in bfloat16. Emulating it is several times slower than float32."""
    if device_type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    if device_type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    flags = torch.cpu.get_capabilities()
    # oneDNN's own answer also heeds ONEDNN_MAX_CPU_ISA.
    return bool((flags.get("avx512_bf16") or flags.get("amx_bf16")) and torch.ops.mkldnn._is_mkldnn_bf16_supported())


def on_a_core_each[Job, Result](
    work: Callable[[Job], Result], jobs: Iterable[Job], device: torch.device
) -> Generator[Result]:
    """Where tensors are small, cores gain much more from a job each than from sharing every operation."""
    threads, later = torch.get_num_threads(), iter(jobs)
    first_two = list(islice(later, 2))
    jobs = chain(first_two, later)
    if device.type != "cpu" or min(threads, len(first_two)) < 2:
        yield from map(work, jobs)
        return
    torch.set_num_threads(1)
    try:
        yield from side_by_side(work, jobs, threads)
    finally:
        torch.set_num_threads(threads)


def autocast(device: torch.device, precision: Precision) -> torch.autocast:
    enabled = precision == "bfloat16" or (precision == "auto" and has_fast_bfloat16(device.type))
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)


def full_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, enabled=False)


@cache
def keep_freed_memory() -> None:
    """Stop glibc from returning each batch's tensors to the system: faulting them in again can double its time."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # from <malloc.h>
        for option in trim_threshold, mmap_threshold:
            ctypes.CDLL(None).mallopt(option, 1 << 30)
