"""Each edition's metrics from its counts. Counts may have any shape, so one call serves all classes or all files."""

from collections.abc import Callable, Mapping

import numpy as np

from seldkit.geometry import Array
from seldkit.scoring.counting import EPSILON

Counts = Mapping[str, Array]
Formulas = Callable[[Counts], dict[str, Array]]


def _ratio(count: Array, total: Array) -> Array:
    return np.asarray(count / (total + EPSILON))


def _mean(total: Array, count: Array, if_none: float = np.nan) -> Array:
    return np.where(count > 0, total / np.maximum(count, 1), if_none)


def mean_of_numbers(values: Array, axis: int) -> Array:
    """The mean of what is not NaN, or NaN."""
    return _mean(np.nansum(values, axis=axis), (~np.isnan(values)).sum(axis=axis))


def _f_score(c: Counts, hits: str = "hits", wrong_place_weight: float = 1) -> Array:
    wrong_place = c["pairs"] - c[hits]
    return _ratio(c[hits], c[hits] + wrong_place_weight * wrong_place + (c["false_alarms"] + c["misses"]) / 2)


def _with_seld_score(error_rate: Array, f_score: Array, doa_error: Array, **recall: Array) -> dict[str, Array]:
    (recalled,) = recall.values()
    seld_score = (error_rate + (1 - f_score) + doa_error / 180 + (1 - recalled)) / 4
    return {"error_rate": error_rate, "f_score": f_score, "doa_error": doa_error, **recall, "seld_score": seld_score}


def metrics_2019(c: Counts) -> dict[str, Array]:
    return _with_seld_score(
        _mean(c["errors"], c["references"]),
        _ratio(2 * c["hits"], 2 * c["hits"] + c["false_alarms"] + c["misses"]),
        _mean(c["degrees"], c["predictions"]),
        frame_recall=1 - _mean(c["miscounted_frames"], c["frames"]),
    )


def metrics_2020(c: Counts) -> dict[str, Array]:
    return _with_seld_score(
        _ratio(c["errors"], c["references"]),
        _ratio(2 * c["hits"], c["references"] + c["predictions"]),
        _mean(c["degrees"], c["pairs"], if_none=180),
        localization_f_score=_ratio(2 * c["pairs"], c["references"] + c["predictions"]),
    )


def metrics_2021(c: Counts, wrong_place_weight: float = 0.5) -> dict[str, Array]:
    return _with_seld_score(
        _ratio(c["errors"], c["references"]),
        _f_score(c, wrong_place_weight=wrong_place_weight),
        _mean(c["degrees"], c["pairs"], if_none=180),
        localization_recall=_ratio(c["pairs"], c["pairs"] + c["misses"]),
    )


def metrics_2022(c: Counts) -> dict[str, Array]:
    return metrics_2021(c, wrong_place_weight=1)


def _pair_errors(c: Counts) -> dict[str, Array]:
    return {
        "doa_error": _mean(c["degrees"], c["pairs"]),
        "distance_error": _mean(c["distance"], c["pairs"]),
        "relative_distance_error": _mean(c["relative_distance"], c["pairs"]),
    }


def metrics_2024(c: Counts) -> dict[str, Array]:
    metrics = metrics_2022(c) | _pair_errors(c)
    parts = 1 - metrics["f_score"], metrics["doa_error"] / 180, metrics["relative_distance_error"]
    del metrics["seld_score"]
    return metrics | {"seld_score": mean_of_numbers(np.stack(parts), axis=0)}


def metrics_2025(c: Counts) -> dict[str, Array]:
    return {
        "f_score": _f_score(c),
        "f_score_onscreen": _f_score(c, hits="onscreen_hits"),
        **_pair_errors(c),
        "onscreen_accuracy": _mean(c["onscreen_pairs"], c["pairs"]),
    }
