"""Step 2: the valid sequence of source counts that is nearest to the network's output."""

import math

import numpy as np

from seldkit.geometry import Array

MAX_SOURCES = 2
_NEIGHBOURS = (1,), (0, 2), (1,)


def valid_counts(estimates: Array, min_run: int = 1) -> Array:
    """Counts of 0 to 2 with the least squared error.

    They change by one at a time and stay for `min_run` frames. Silence lies just outside the recording, so a sound
    may touch either end.
    """
    errors = (np.nan_to_num(estimates).clip(-1, MAX_SOURCES + 1)[:, None] - np.arange(MAX_SOURCES + 1)) ** 2
    summed = [[0.0] * 3, *np.cumsum(errors, axis=0).tolist()]
    # For the first `stop` frames and each last count: the least cost, and the count and length if a run just began.
    costs = [[0.0, math.inf, math.inf]]
    came_from: list[list[tuple[int, int] | None]] = [[None] * 3]
    for stop in range(1, len(summed)):
        best, origins = [], []
        for count, neighbours in enumerate(_NEIGHBOURS):
            cost, origin = costs[-1][count] + summed[stop][count] - summed[stop - 1][count], None
            # The last silence may be short, as it goes on past the end.
            shortest = 1 if count == 0 and stop == len(estimates) else min_run
            for run in range(shortest, min(min_run, stop) + 1):
                for before in neighbours:
                    entered = costs[stop - run][before] + summed[stop][count] - summed[stop - run][count]
                    if entered < cost:
                        cost, origin = entered, (before, run)
            best.append(cost)
            origins.append(origin)
        costs.append(best)
        came_from.append(origins)

    counts = np.zeros(len(estimates), np.int64)
    stop, count = len(estimates), int(costs[-1][1] < costs[-1][0])
    while stop:
        before, run = came_from[stop][count] or (count, 1)
        counts[stop - run : stop] = count
        stop, count = stop - run, before
    return counts
