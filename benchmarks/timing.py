"""Timing that the benchmarks share."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence

import torch


def median_seconds(work: Callable[[], object], repeats: int = 7) -> float:
    """After one run to warm up."""
    work()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def print_ratios(seconds: Mapping[str, Sequence[tuple[float, float]]]) -> None:
    """From the yardstick's and this package's seconds a minute, by job and round.

    A machine's pace drifts, so a ratio is only ever taken within a round.
    """
    print(hardware())
    print("| Seconds a minute of audio | Yardstick | seldkit | Times as fast | Range over rounds |")
    print("|---|---|---|---|---|")
    for job, rounds in seconds.items():
        theirs, ours = map(statistics.median, zip(*rounds, strict=True))
        ratios = [their_s / our_s for their_s, our_s in rounds]
        ratio = f"{statistics.median(ratios):.2f} | {min(ratios):.1f} to {max(ratios):.1f}"
        print(f"| {job} | {theirs:.3f} | {ours:.3f} | {ratio} |")


def hardware() -> str:
    cpu = torch.cpu.get_capabilities().get("cpu_name", "CPU")
    return f"{cpu} ({torch.backends.cpu.get_cpu_capability()}), {torch.get_num_threads()} thread(s)"
