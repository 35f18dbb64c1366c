"""The seven DCASE scorers, loop by loop and with nothing shared with the package.

The property tests take it as their reference, and the speed benchmark as the usual way of doing the job.
A file is a pair (reference rows, predicted rows); a row is (frame, class, azimuth, elevation, distance_m, onscreen).
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.stats import t as student

Row = tuple[int, int, float, float, float, float]
File = tuple[Sequence[Row], Sequence[Row]]
Counts = dict[str, float]
Metrics = dict[str, float]
EPS = 2.0**-52


def angle(a: Row, b: Row, divisor: float = 1) -> float:
    az1, el1, az2, el2 = map(math.radians, (*a[2:4], *b[2:4]))
    cosine = math.sin(el1) * math.sin(el2) + math.cos(el1) * math.cos(el2) * math.cos(az1 - az2)
    return math.degrees(math.acos(max(-1, min(1, cosine / divisor))))


def frontal_angle(a: Row, b: Row) -> float:
    def fold(azimuth: float) -> float:
        azimuth = (azimuth + 180) % 360 - 180
        return 180 - azimuth if azimuth > 90 else -180 - azimuth if azimuth < -90 else azimuth

    return abs(fold(a[2]) - fold(b[2]))


def pairs(
    refs: list[Row], preds: list[Row], between: Callable[[Row, Row], float] = angle
) -> list[tuple[int, int, float]]:
    if not refs or not preds:
        return []
    costs = np.array([[between(r, p) for p in preds] for r in refs])
    return [(i, j, costs[i, j]) for i, j in zip(*linear_sum_assignment(costs), strict=True)]


def by_frame_and_class(rows: Sequence[Row]) -> dict[tuple[int, int], list[Row]]:
    table = defaultdict(list)
    for row in rows:
        table[row[0], row[1]].append(row)
    return table


def count_2019(file: File, classes: int) -> list[Counts]:
    frames: list[list[set[Row]]] = [[set() for _ in range(3000)] for _ in range(2)]
    for side, rows in enumerate(file):
        for frame, label, az, el, *_ in rows:
            if side:
                az, el = min(max(az, -180), 170), min(max(el, -40), 40)
            if frame < 3000 and label < classes:
                frames[side][frame].add((frame, label, az // 10 * 10, el // 10 * 10, 0, 0))
    c: Counts = defaultdict(float)
    for start in range(0, 3000, 50):
        true, guessed = ({row[1] for frame in side[start : start + 49] for row in frame} for side in frames)
        c["tp"] += len(true & guessed)
        c["fp"] += len(guessed - true)
        c["fn"] += len(true - guessed)
        c["errors"] += max(len(guessed - true), len(true - guessed))
    for refs, preds in zip(*frames, strict=True):
        c["e"] += sum(degrees for *_, degrees in pairs(list(refs), list(preds)))
        c["q"] += len(preds)
        c["equal"] += len(refs) == len(preds)
        c["frames"] += 1
    return [c]


def count_segments(file: File, classes: int, edition: int) -> list[Counts]:
    refs, preds = map(by_frame_and_class, file)
    segments = 60 if edition < 2022 else math.ceil(max(row[0] for row in file[0]) / 10)
    counts: list[Counts] = [defaultdict(float) for _ in range(classes)]
    for segment in range(segments):
        false_positives = false_negatives = 0
        for label, c in enumerate(counts):
            frames = [
                (refs.get((f, label), []), preds.get((f, label), [])) for f in range(10 * segment, 10 * segment + 10)
            ]
            r, p = max(len(a) for a, _ in frames), max(len(b) for _, b in frames)
            shared = [pairs(a, b) for a, b in frames if a and b]
            fp = fn = wrong = 0
            if edition == 2020:
                r, p = min(r, 1), min(p, 1)
                means = [sum(pair[2] for frame in shared for pair in frame) / len(shared)] if shared else []
            else:
                slots = defaultdict(list)
                for frame in shared:
                    for slot, _, degrees in frame:
                        slots[slot].append(degrees)
                means = [sum(angles) / len(angles) for angles in slots.values()]
            for mean in means:
                c["k"] += 1
                c["e"] += mean
                c["tp"] += mean <= 20
                wrong += mean > 20
            if r and p and not shared:
                fn = p
            else:
                fp, fn = max(0, p - r), max(0, r - p)
            if edition == 2020:
                fn, wrong = fn + wrong, 0
            for name, value in ("n", r), ("q", p), ("fp", fp), ("fn", fn), ("w", wrong):
                c[name] += value
            false_positives += fp + wrong
            false_negatives += fn
        counts[0]["errors"] += max(false_positives, false_negatives)
    return counts


def count_frames(file: File, classes: int, edition: int) -> list[Counts]:
    refs, preds = map(by_frame_and_class, file)
    between = frontal_angle if edition == 2025 else lambda a, b: angle(a, b, 1 + 1e-10)
    scale = 100 if edition == 2025 else 1
    counts: list[Counts] = [defaultdict(float) for _ in range(classes)]
    for frame in range(max((row[0] for row in file[0]), default=0)):
        false_positives = false_negatives = 0
        for label, c in enumerate(counts):
            a, b = refs.get((frame, label), []), preds.get((frame, label), [])
            fp, fn = max(0, len(b) - len(a)), max(0, len(a) - len(b))
            c["n"] += len(a)
            c["fp"] += fp
            c["fn"] += fn
            for i, j, degrees in pairs(a, b, between):
                error = abs(a[i][4] * scale - b[j][4] * scale)
                relative = error / (a[i][4] * scale + EPS)
                hit, agree = degrees <= 20 and relative <= 1, a[i][5] == b[j][5]
                for name, value in ("k", 1), ("e", degrees), ("d", error), ("rho", relative), ("agree", agree):
                    c[name] += value
                c["tp" if hit else "w"] += 1
                c["tp_onscreen"] += hit and agree
                fp += not hit
            false_positives += fp
            false_negatives += fn
        counts[0]["errors"] += max(false_positives, false_negatives)
    return counts


def mean_of_numbers(values: Sequence[float]) -> float:
    numbers = [value for value in values if not math.isnan(value)]
    return sum(numbers) / len(numbers) if numbers else math.nan


def metrics(c: Counts, pooled: Counts, edition: int) -> Metrics:
    def per_pair(name: str, otherwise: float = math.nan) -> float:
        return c[name] / c["k"] if c["k"] else otherwise

    er, unpaired = pooled["errors"] / (pooled["n"] + EPS), (c["fp"] + c["fn"]) / 2
    f, doa = c["tp"] / (c["tp"] + c["w"] * (0.5 if edition == 2021 else 1) + unpaired + EPS), per_pair("e", 180)
    name, recall = "localization_recall", c["k"] / (c["k"] + c["fn"] + EPS)
    if edition == 2019:
        er = c["errors"] / (c["tp"] + c["fn"]) if c["tp"] + c["fn"] else math.nan
        doa = c["e"] / c["q"] if c["q"] else math.nan
        name, recall = "frame_recall", c["equal"] / c["frames"]
    if edition == 2020:
        f = 2 * c["tp"] / (c["n"] + c["q"] + EPS)
        name, recall = "localization_f_score", 2 * c["k"] / (c["n"] + c["q"] + EPS)
    seld = (er + 1 - f + doa / 180 + 1 - recall) / 4
    m = {"error_rate": er, "f_score": f, "doa_error": doa, name: recall, "seld_score": seld}
    if edition >= 2024:
        m |= {"doa_error": per_pair("e"), "distance_error": per_pair("d"), "relative_distance_error": per_pair("rho")}
        m["seld_score"] = mean_of_numbers([1 - f, m["doa_error"] / 180, m["relative_distance_error"]])
    if edition == 2025:
        del m["error_rate"], m[name], m["seld_score"]
        m |= {"f_score_onscreen": c["tp_onscreen"] / (c["k"] + unpaired + EPS), "onscreen_accuracy": per_pair("agree")}
    return m


def add(counts: Sequence[Counts]) -> Counts:
    total: Counter[str] = Counter()
    for c in counts:
        total.update(c)
    return defaultdict(float, total)


def summarise(per_file: list[list[Counts]], edition: int) -> dict:
    per_class = [add(counts) for counts in zip(*per_file, strict=True)]
    pooled = add(per_class)
    micro = metrics(pooled, pooled, edition)
    if edition < 2022:
        return {"overall": micro}
    each = [metrics(c, pooled, edition) for c in per_class]
    lists = {name: [m[name] for m in each] for name in micro}
    return {"overall": {name: mean_of_numbers(v) for name, v in lists.items()}, "per_class": lists, "micro": micro}


def score(files: Sequence[File], edition: int, classes: int, intervals: bool = False) -> dict:
    if edition == 2019:
        per_file = [count_2019(file, classes) for file in files]
    else:
        per_file = [(count_segments if edition < 2024 else count_frames)(file, classes, edition) for file in files]
    result = summarise(per_file, edition)
    if intervals:
        n = len(files)
        partial = [summarise(per_file[:i] + per_file[i + 1 :], edition)["overall"] for i in range(n)]
        result["jackknife"] = {}
        for name, value in result["overall"].items():
            mean = sum(p[name] for p in partial) / n
            spread = math.sqrt((n - 1) * sum((p[name] - mean) ** 2 for p in partial) / n) * student.ppf(0.975, n - 1)
            centre = value - (n - 1) * (mean - value)
            result["jackknife"][name] = [centre - spread, centre + spread]
    return result
