"""Timing that the benchmarks share."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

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


def turn_about(commands: Sequence[Sequence[str | Path]], rounds: int) -> list[dict[str, float]]:
    """For each Python command, the medians of the seconds that it prints as JSON.

    Each run gets a fresh process, so that none inherits another's memory or threads.
    """
    runs = [[json.loads(subprocess.check_output([sys.executable, *each])) for each in commands] for _ in range(rounds)]
    return [{job: statistics.median(run[job] for run in side) for job in side[0]} for side in zip(*runs, strict=True)]


def print_ratios(seconds: Mapping[str, tuple[float, float]]) -> None:
    """From the yardstick's and this package's seconds a minute, by job."""
    print(hardware())
    print("| Seconds a minute of audio | Yardstick | seldkit | Times as fast |\n|---|---|---|---|")
    for job, (theirs, ours) in seconds.items():
        print(f"| {job} | {theirs:.3f} | {ours:.3f} | {theirs / ours:.1f} |")


def hardware() -> str:
    cpu = torch.cpu.get_capabilities().get("cpu_name", "CPU")
    return f"{cpu} ({torch.backends.cpu.get_cpu_capability()}), {torch.get_num_threads()} thread(s)"
