"""Results of the official scorers, on stored cases."""

import json

import pytest

import seldkit


def assert_close(actual, expected, metric, where):
    if isinstance(expected, list):
        for one, other in zip(actual, expected, strict=True):
            assert_close(one, other, metric, where)
    elif expected is None:
        assert actual is None, where
    else:
        assert actual == pytest.approx(expected, abs=1e-4 if metric == "doa_error" else 1e-6), where


@pytest.mark.parametrize("edition", range(2019, 2026))
def test_official_results(shared, edition):
    cases = sorted((shared / "scoring" / "cases" / str(edition)).iterdir())
    assert len(cases) >= 8
    for case in cases:
        expected = json.loads((case / "expected.json").read_text())
        actual = seldkit.score(case / "ref", case / "pred", edition, intervals="jackknife" in expected).to_dict()
        assert actual["classes"] == expected.pop("classes")
        assert {"overall", "per_class", "micro", "jackknife"} & set(actual) == set(expected)
        for part, metrics in expected.items():
            assert set(actual[part]) == set(metrics)
            for metric, value in metrics.items():
                assert_close(actual[part][metric], value, metric, f"{case.name} {part} {metric}")
