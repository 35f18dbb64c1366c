"""Noticing audio that is plainly not what it is taken for.

In SN3D, the power of X, Y and Z together equals W's, whatever the scene. FuMa makes that ratio 2 and N3D 3. Real
microphones stray from it in some bands, and noise that is independent in each channel gives 3. So the ratio is judged
only where some sound has a direction, and it counts as too high only if it is so in most bands, loud and quiet.
"""

import math
import statistics
from typing import NamedTuple

import numpy as np

from seldkit.audio.conventions import CONVENTIONS, InputFormat
from seldkit.audio.recording import Recording
from seldkit.errors import SeldkitError
from seldkit.geometry import Array

# A cell is four frames of 10 ms by two bins of 100 Hz.
_FRAMES_PER_S, _CELL_FRAMES = 100, 4
_FIRST_BIN, _BAND_EDGES = 3, (0, 3, 7, 13, 22, 39)  # 250 Hz to 8 kHz
_EXCERPTS, _EXCERPTS_IF_SPARSE = 64, 512
_DIRECTIONAL_COHERENCE = 0.4  # Independent noise reaches it in one cell of a thousand.
_FEWEST_IN_BAND, _FEWEST_IN_ALL = 6, 30
# The log ratio is uncertain by the first over the root of the number of cells, plus the second over the excerpts.
_CELL_SPREAD, _SHORTNESS_SPREAD = 1.5, 3
# benchmarks/misreads.py shows where real recordings lie between these.
_HIGHEST_RATIO, _LOWEST_RATIO, _N3D_RATIO = 1.6, 0.55, 2.6
_CAPSULE_LIKENESS, _CAPSULE_RATIO = 0.65, 1.9
_HORIZONTAL_SLACK = 0.08
_SILENT_POWER, _COPY_POWER, _EXACT = 1e-4, 1e-6, 0.03


class Findings(NamedTuple):
    """A fault is in the channels, whatever their format. A doubt is about the format."""

    fault: str = ""
    doubt: str = ""
    remark: str = ""
    ratio: float | None = None  # None where too little sound has a direction


def check_samples(
    samples: Array, sample_rate: int, input_format: InputFormat = "ambix", *, settled: bool = False, name: str = "audio"
) -> bool:
    """Refuse a block (samples, channels) that is plainly not `input_format`; give whether it held enough to tell.

    `settled` says that the user named the format, which leaves only dead and copied channels to refuse.
    """
    findings = examine(Recording(samples, sample_rate, input_format))
    refuse(findings, name, settled)
    return findings.ratio is not None


def refuse(findings: Findings, name: str, settled: bool) -> None:
    if findings.fault:
        raise SeldkitError(f"{name}: {findings.fault}. Pick other --channels, or pass --no-check if that is intended.")
    if findings.doubt and not settled:
        raise SeldkitError(f"{name}: {findings.doubt}")


def examine(recording: Recording, leeway: float = 1) -> Findings:
    """From excerpts spread over the recording, in a bounded time. `leeway` widens the limits on the ratio."""
    length = recording.sample_rate // _FRAMES_PER_S * _CELL_FRAMES
    available = recording.sample_count // length
    findings = Findings()
    for most in (_EXCERPTS, _EXCERPTS_IF_SPARSE) if available else ():
        starts = np.linspace(0, recording.sample_count - length, min(most, available)).astype(int).tolist()
        excerpts = recording.source.excerpts(starts, length, recording.channel_indices)
        findings = _judge(excerpts, recording, leeway)
        is_enough = findings.ratio is not None and excerpts.any(axis=(1, 2)).mean() > 0.5
        if is_enough or most >= available or (recording.array and excerpts.any()):
            break
    return findings


def _judge(excerpts: Array, recording: Recording, leeway: float) -> Findings:
    if not excerpts.any():
        return Findings()
    spectra, numbers = _spectra(excerpts, recording.sample_rate), [index + 1 for index in recording.channel_indices]
    silent, copies = _silent_and_copied(spectra)
    if recording.array:  # A simulated sound in a plane of symmetry reaches pairs of capsules alike.
        return Findings(fault=_channel_fault(silent, copies if _all_pairs(copies, numbers) else [], numbers))
    stored = np.einsum("avec,bvec->abec", spectra, spectra).astype(np.float64)  # the covariance in each cell
    if len(stored) == 3:
        stored = np.pad(stored, ((0, 1), (0, 1), (0, 0), (0, 0)))
    taken_for, height = recording.input_format, CONVENTIONS[recording.input_format][2][0]
    cells = _Cells(stored, taken_for)
    ratio = cells.ratio()
    fault = _channel_fault([channel for channel in silent if channel != height], copies, numbers)
    no_height = height in silent or len(numbers) == 3
    remark = "Z is silent, so every sound seems level with the microphone" if no_height else ""
    found = Findings(remark=remark, ratio=ratio and ratio.cautious)
    if cells.is_exact():  # A sound that was panned by formula may leave channels silent or equal.
        return found._replace(remark=f"{fault}, as in a synthetic scene" if fault else remark)
    if fault:
        exact = [name for name in CONVENTIONS if not _all_pairs(copies, numbers) and _Cells(stored, name).is_exact()]
        if exact:
            return found._replace(doubt=_doubt(taken_for, f"its channels add up as in {exact[0]}", exact[0]))
        if silent == [3] and not copies and ratio and ratio.cautious > _HIGHEST_RATIO:
            fault += ", unless this is FuMa without height (--input-format fuma)"
        return found._replace(fault=fault)
    doubt = _gain_doubt(ratio, leeway, stored, cells, taken_for) if ratio else ""
    states_no_height = len(numbers) == 3 or "H2n" in recording.source.riff.originator
    if no_height and not states_no_height and not doubt and ratio and abs(ratio.plain - 1) > _HORIZONTAL_SLACK:
        doubt = (
            f"channel {numbers[height]} (Z) is silent, so all elevations would be lost. "
            f"If the microphone records no height, pass --input-format {taken_for}."
        )
    return found._replace(doubt=doubt)


def _spectra(excerpts: Array, rate_hz: int) -> Array:
    """(channels, a cell's real and imaginary parts, excerpts, cells), at a level that cannot overflow."""
    count, _, channels = excerpts.shape
    size = rate_hz // _FRAMES_PER_S
    cells = min((size // 2 - _FIRST_BIN) // 2, _BAND_EDGES[-1])
    by_channel = np.divide(np.moveaxis(excerpts, 2, 0), max(excerpts.max(), -excerpts.min()), order="C")
    frames = by_channel.reshape(-1, size)  # NumPy transforms rows of one matrix twice as fast as any other shape.
    frames *= np.hanning(size).astype(np.float32)
    spectra = np.fft.rfft(frames, norm="forward")[:, _FIRST_BIN:][:, : 2 * cells]
    by_cell = spectra.view(np.float32).reshape(channels, count, _CELL_FRAMES, cells, 4)
    return by_cell.transpose(0, 2, 4, 1, 3).reshape(channels, -1, count, cells)


def _silent_and_copied(spectra: Array) -> tuple[list[int], list[list[int]]]:
    """Channels far below the strongest, and pairs of the others that are equal."""
    parts = spectra.reshape(*spectra.shape[:2], -1).astype(np.float64).swapaxes(0, 1)
    covariance = (parts @ parts.swapaxes(1, 2)).sum(axis=0)  # Small products wake none of NumPy's threads.
    powers = covariance.diagonal()
    is_silent = powers < _SILENT_POWER * powers.max()
    are_equal = (powers[:, None] + powers - 2 * covariance < _COPY_POWER * powers) & ~is_silent
    return np.flatnonzero(is_silent).tolist(), [pair for pair in np.argwhere(are_equal).tolist() if pair[0] < pair[1]]


class _Ratio(NamedTuple):
    plain: float  # of the cells that have a direction
    cautious: float  # as near to 1 as the loud or the quiet cells allow
    uncertainty: float  # a factor


class _Cells:
    """Powers of channels that are taken to be in a convention, each of shape (excerpts, cells)."""

    def __init__(self, stored: Array, convention: str) -> None:
        (_, omni_gain), (_, dipole_gain), *_ = CONVENTIONS[convention]  # W comes first, and the others share a gain.
        self.omni, self.dipoles = omni_gain**2 * stored[0, 0], dipole_gain**2 * stored[1:, 1:].trace()
        self.strength = self.omni * self.dipoles
        least = _DIRECTIONAL_COHERENCE / (omni_gain * dipole_gain) ** 2 * self.strength
        self.directional = np.einsum("dec,dec->ec", stored[0, 1:], stored[0, 1:]) > least
        self.log_ratio = np.log((self.dipoles + 1e-30) / (self.omni + 1e-30))

    def is_exact(self) -> bool:
        """Whether the ratio is 1 in most of the sound, or over each half of the spectrum, as no microphone gives it."""
        power = self.omni + self.dipoles
        loud = power > _SILENT_POWER * power.max()
        if loud.any() and (np.abs(self.log_ratio[loud]) < _EXACT).mean() > 0.5:
            return True
        halves = slice(_BAND_EDGES[2]), slice(_BAND_EDGES[2], None)
        sums = [(self.omni[:, half].sum(), self.dipoles[:, half].sum()) for half in halves]
        return all(abs(dipoles - omni) < _EXACT * omni for omni, dipoles in sums)

    def ratio(self) -> _Ratio | None:
        """None where too few cells have a direction."""
        in_order = np.argsort(self.strength, axis=0), np.arange(self.strength.shape[1])
        heard = self.strength[in_order] > 0
        loud, quiet = slice(len(heard) // 2, None), slice(len(heard) * 3 // 10 + 1)
        log_ratios = self.log_ratio[in_order] * heard
        sums = [(log_ratios[part].sum(axis=0).tolist(), heard[part].sum(axis=0).tolist()) for part in (loud, quiet)]
        plain, lowest, lowest_elsewhere, count = [], [], [], 0
        for band in map(slice, _BAND_EDGES, _BAND_EDGES[1:], strict=False):
            means = [sum(totals[band]) / sum(counts[band]) for totals, counts in sums if any(counts[band])]
            directional = self.log_ratio[:, band][self.directional[:, band]]
            if len(directional) >= _FEWEST_IN_BAND:
                plain.append(statistics.median(np.sort(directional).tolist()))
                lowest.append(min(plain[-1], *means))
                count += len(directional)
            elif means:
                lowest_elsewhere.append(min(means))
        if count < _FEWEST_IN_ALL:
            return None
        at_least = min(_typical(lowest), _typical(lowest + lowest_elsewhere))
        at_most = 1 / _typical([-log_ratio for log_ratio in plain])
        if count == self.directional[:, _BAND_EDGES[-2] :].sum():  # Only at the top, where microphones lose direction.
            at_most = max(at_most, 1)
        spread = _CELL_SPREAD / count**0.5 + _SHORTNESS_SPREAD * max(1 / len(heard) - 1 / _EXCERPTS, 0)
        return _Ratio(_typical(plain), min(max(at_least, 1), at_most), float(np.exp(spread)))


def _typical(log_ratios: list[float]) -> float:
    """From the lower bands, less the very lowest."""
    ordered = sorted(log_ratios)
    return math.exp(statistics.fmean(ordered[1:3] if len(ordered) > 3 else ordered[: (len(ordered) + 1) // 2]))


def _all_pairs(pairs: list[list[int]], numbers: list[int]) -> bool:
    return len(pairs) == len(numbers) * (len(numbers) - 1) // 2


def _channel_fault(silent: list[int], copies: list[list[int]], numbers: list[int]) -> str:
    if _all_pairs(copies, numbers):
        return "all its channels are copies of one signal, which has no direction"
    if silent:
        listed = " and ".join(str(numbers[channel]) for channel in silent)
        return f"channel{'s' * (len(silent) > 1)} {listed} {'are' if len(silent) > 1 else 'is'} silent (dead)"
    return f"channel {numbers[copies[0][1]]} is a copy of channel {numbers[copies[0][0]]}" if copies else ""


def _gain_doubt(ratio: _Ratio, leeway: float, stored: Array, cells: _Cells, taken_for: str) -> str:
    slack = ratio.uncertainty * leeway
    is_off = not _LOWEST_RATIO / slack <= ratio.cautious <= _HIGHEST_RATIO * slack
    # Capsules hear low frequencies nearly alike. So does AmbiX from the upper left front, but at a ratio of 1.
    low = stored[..., : _BAND_EDGES[1]][..., cells.strength[:, : _BAND_EDGES[1]] > 0]
    likeness = low.sum(axis=(0, 1)) / (len(low) * low.trace())
    departures = np.abs(cells.log_ratio[:, : _BAND_EDGES[2]])[cells.strength[:, : _BAND_EDGES[2]] > 0]
    alike = (likeness > _CAPSULE_LIKENESS).sum() / max(len(likeness), 1)
    if (is_off and alike > 0.5) or (alike > 0.75 and np.median(departures) > np.log(_CAPSULE_RATIO)):
        choices = "a-format (tetrahedral microphone) or dcase-mic, or --array FILE; if it is B-format, n3d or fuma"
        return _doubt(taken_for, "its channels are as alike as raw capsule signals", choices)
    if not is_off:
        return ""
    raw = ratio.plain * {"fuma": 2, "n3d": 3}.get(taken_for, 1)
    likeliest = ["n3d", "fuma"] if raw > _N3D_RATIO else ["fuma", "n3d"] if raw > _HIGHEST_RATIO else ["ambix"]
    choices = ", or else ".join([*(name for name in likeliest if name != taken_for), "a-format for raw capsules"])
    return _doubt(taken_for, f"X, Y and Z have {ratio.plain:.1f} times the power of W, instead of 1", choices)


def _doubt(taken_for: str, cause: str, choices: str) -> str:
    return (
        f"does not look like {taken_for}: {cause}. Pass --input-format {choices}. "
        f"If it really is {taken_for}, --input-format {taken_for} settles that."
    )
