"""How much work to do side by side."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

_MOST_THREADS = 8  # More would only wait for Python's lock.


def usable_cores() -> int:
    """`OMP_NUM_THREADS` limits it, as it does PyTorch. Launchers of several processes set that."""
    return int(os.environ.get("OMP_NUM_THREADS") or os.process_cpu_count() or 1)


def side_by_side[Job, Result](work: Callable[[Job], Result], jobs: Iterable[Job], threads: int = 0) -> Iterator[Result]:
    """Results in order, by default from a thread for each core. Few are made ahead, so Ctrl-C is quick."""
    threads = min(threads or usable_cores(), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        waiting: deque[Future[Result]] = deque()
        for job in jobs:
            waiting.append(pool.submit(work, job))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
