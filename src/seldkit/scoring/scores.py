"""The result of scoring."""

import math
from dataclasses import asdict, dataclass
from typing import Any

# Kind of group ("class", "overlap", "room", ...), then group, then count or metric.
Breakdown = dict[str, dict[str, dict[str, float]]]

SHORT_NAMES = {
    "error_rate": "ER",
    "f_score": "F",
    "f_score_onscreen": "F on-screen",
    "doa_error": "LE",
    "frame_recall": "frame recall",
    "localization_f_score": "LF",
    "localization_recall": "LR",
    "distance_error": "distance",
    "relative_distance_error": "RDE",
    "onscreen_accuracy": "on-screen",
    "seld_score": "SELD",
}


def format_metric(name: str, value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.{1 if name == 'doa_error' else 3}f}"


@dataclass(frozen=True)
class Scores:
    """Rates are fractions and angles degrees. What the edition does not have is None."""

    edition: int
    class_names: tuple[str, ...]
    files: int
    all_frames: bool
    overall: dict[str, float]
    per_class: dict[str, list[float]] | None
    micro: dict[str, float] | None
    jackknife: dict[str, list[float]] | None
    dropped: dict[str, int]
    breakdown: Breakdown

    def summary(self) -> str:
        return "  ".join(f"{SHORT_NAMES[name]} {format_metric(name, value)}" for name, value in self.overall.items())

    def to_dict(self) -> dict[str, Any]:
        """Ready for `json.dumps`: NaN becomes None."""
        present = {name: value for name, value in asdict(self).items() if value is not None}
        return dict(without_nan({"classes": len(self.class_names), **present}))


def without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_nan(item) for item in value]
    return None if isinstance(value, float) and math.isnan(value) else value
