"""Step 2: the valid sequence of source counts that is nearest to the network's output."""

import math
from array import array
from collections import deque

import numpy as np

from seldkit.geometry import Array

MAX_SOURCES = 2
_NEIGHBOURS = (1,), (0, 2), (1,)


def valid_counts(estimates: Array, min_run: int = 1) -> Array:
    """Counts of 0 to 2 with the least squared error.

    They change by one at a time and stay for `min_run` frames. Silence lies just outside the recording, so a sound
    may touch either end.
    """
    # For the latest frames and each count: the least cost of a sequence that ends so, and that count's summed error.
    costs, errors = deque([[0.0, math.inf, math.inf]], min_run), deque([[0.0, 0.0, 0.0]], min_run)
    counts_before, run_lengths = array("b"), array("h")  # of the best last step, for every frame and count
    for stop, estimate in enumerate(map(float, np.nan_to_num(estimates).clip(-1, MAX_SOURCES + 1)), 1):
        summed = [error + (estimate - count) ** 2 for count, error in enumerate(errors[-1])]
        best = []
        for count, neighbours in enumerate(_NEIGHBOURS):
            # The last silence may be short, as it goes on past the end.
            shortest = 1 if count == 0 and stop == len(estimates) else min_run
            steps = [(count, 1), *((other, run) for run in range(shortest, len(costs) + 1) for other in neighbours)]
            cost, before, run = min((costs[-n][c] + summed[count] - errors[-n][count], c, n) for c, n in steps)
            best.append(cost)
            counts_before.append(before)
            run_lengths.append(run)
        costs.append(best)
        errors.append(summed)

    counts = np.zeros(len(estimates), np.int8)
    stop, count = len(estimates), int(costs[-1][1] < costs[-1][0])
    while stop:
        step = 3 * (stop - 1) + count
        counts[stop - run_lengths[step] : stop] = count
        stop, count = stop - run_lengths[step], counts_before[step]
    return counts
