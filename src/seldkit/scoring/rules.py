"""The seven scorers, side by side."""

from collections.abc import Callable
from dataclasses import dataclass

from seldkit.scoring import counting, metrics


@dataclass(frozen=True)
class Rules:
    count: counting.Counter
    formulas: metrics.Formulas
    unit_frames: int  # length of the time unit in which errors are counted
    scored_frames: Callable[[int], int]  # from the reference's last frame
    macro_average: bool = False
    wrong_place_counts_as: str = "false_alarms"  # in the error rate


def _whole_segments(last_frame: int) -> int:
    return -(-last_frame // 10) * 10


RULES = {
    2019: Rules(counting.count_2019, metrics.metrics_2019, 50, lambda _: 3000),
    2020: Rules(counting.count_2020, metrics.metrics_2020, 10, lambda _: 600, wrong_place_counts_as="misses"),
    2021: Rules(counting.count_2021, metrics.metrics_2021, 10, lambda _: 600),
    2022: Rules(counting.count_2021, metrics.metrics_2022, 10, _whole_segments, macro_average=True),
    2023: Rules(counting.count_2021, metrics.metrics_2022, 10, _whole_segments, macro_average=True),
    2024: Rules(counting.count_2024, metrics.metrics_2024, 1, lambda last_frame: last_frame, macro_average=True),
    2025: Rules(counting.count_2025, metrics.metrics_2025, 1, lambda last_frame: last_frame, macro_average=True),
}
