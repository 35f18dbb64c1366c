"""`detect_files`: a model over files and folders."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack, get_args

import seldkit
from seldkit.audio.opening import InputOptions, asked_format, paths_of
from seldkit.audio.takes import combine
from seldkit.batch.detector import Detection, Detector, Failure, Found
from seldkit.batch.formats import (
    FORMATS_THAT_NAME_THE_FILE,
    Columns,
    OutputFormat,
    extra_columns,
    format_events,
    suffix_of,
)
from seldkit.batch.jobs import Job, find_jobs, refuse_clashes
from seldkit.batch.processes import rank_and_count
from seldkit.batch.receipts import Receipts, files_identity
from seldkit.errors import SeldkitError
from seldkit.events import Event
from seldkit.files import PathLike, refuse_existing
from seldkit.progress import progress_bars
from seldkit.terminal import printable

if TYPE_CHECKING:
    from seldkit.model import Model


@dataclass(frozen=True)
class Outcome:
    """What became of one recording."""

    name: str
    status: Literal["detected", "skipped", "failed"]
    message: str  # how it was read, or why it failed
    result: Path | None = None
    events: Sequence[Event] = ()
    columns: Columns = field(default_factory=dict)  # `clock` and `bearing`, with a value for each event
    text: str = ""


def detect_files(
    model: Model,
    audio: PathLike | Sequence[PathLike],
    out: PathLike | None = None,
    *,
    output_format: OutputFormat = "csv",
    split: str = "all",
    join: bool | None = None,
    clock: bool = False,
    overwrite: bool = False,
    progress: bool = True,
    each: Callable[[Outcome], None] | None = None,
    **options: Unpack[InputOptions],
) -> list[Outcome]:
    """Detect in files and folders. A recording that fails is an outcome like the others, and raises nothing.

    With `out`, each recording gets a file there, finished ones are skipped, and the processes of a launcher share the
    work. `each` is called as soon as a recording is done. With either, the list returned holds no events or text, so
    that memory stays flat. `join` makes all files one recording or none; by default their names and timecodes decide.
    """
    if output_format not in get_args(OutputFormat):
        raise SeldkitError(f"Unknown format {output_format!r}. Choose from {', '.join(get_args(OutputFormat))}.")
    rank, process_count = rank_and_count()
    if out is None and process_count > 1:
        raise SeldkitError(f"{process_count} processes cannot share one output stream. Add --out DIR.")
    asked = asked_format(options)
    jobs = find_jobs(paths_of(audio), split, join, options.get("input_format"))
    if out is None and len(jobs) > 1 and output_format not in FORMATS_THAT_NAME_THE_FILE:
        raise SeldkitError(f"--format {output_format} holds one recording a file. Add --out DIR.")
    share = jobs[rank::process_count]
    folder = None
    if out is not None:
        refuse_clashes(jobs)
        reading = (asked and asked.input_format), list(options.get("channels") or ()), options.get("mounting")
        heading = options.get("heading")
        settings = *reading, heading if heading is None else float(heading), options.get("check", True), clock
        folder = _Results(Path(out), output_format, f"{_model_identity(model)} {settings}", rank)
    finished = [folder is not None and folder.is_finished(job, overwrite) for job in share]

    outcomes = []
    bars = progress_bars(progress)
    bars.disable |= out is None  # A bar would garble results that are printed as they come.
    to_do = (_find(job, folder, options) for job, done in zip(share, finished, strict=True) if not done)
    with bars, closing(Detector(model, asked, options, bars).in_turn(to_do)) as detections:
        if process_count > 1:
            bars.console.print(f"Process {rank + 1} of {process_count} takes {len(share)} of {len(jobs)} recordings.")
        for job, done in bars.track(list(zip(share, finished, strict=True)), description="Detecting"):
            if folder and done:
                outcome = Outcome(str(job.paths[0]), "skipped", "finished in an earlier run", folder.path(job))
            else:
                outcome = _finish(next(detections), model, folder, output_format, clock)
                bars.console.print(printable(_remark(outcome)))
            if each:
                each(outcome)
            outcomes.append(replace(outcome, events=(), columns={}, text="") if folder or each else outcome)
        if any(finished):
            bars.console.print(f"Skipped {sum(finished)} recording(s) that an earlier run finished.")
    return outcomes


class _Results:
    """The output folder, for one model and one set of options."""

    def __init__(self, folder: Path, output_format: OutputFormat, settings: str, rank: int) -> None:
        if folder.exists() and not folder.is_dir():
            raise SeldkitError(f"{folder}: is a file. --out takes a folder.")
        self._folder, self._suffix = folder, suffix_of(output_format)
        self._settings = f"{seldkit.__version__} {output_format} {settings}"
        self.receipts = Receipts(folder, rank)

    def path(self, job: Job) -> Path:
        return self._folder / f"{job.stem}{self._suffix}"

    def origin(self, job: Job) -> str:
        return f"{self._settings} {job.fallback.input_format} {files_identity(job.paths)}"

    def is_finished(self, job: Job, overwrite: bool) -> bool:
        """Any other file in the result's place is refused, before work is done."""
        if not self.path(job).exists():
            return False
        try:
            if self.receipts.vouch_for(self.path(job), self.origin(job)):
                return True
        except OSError:  # Reported when the recording's turn comes.
            pass
        if not overwrite:
            refuse_existing(self.path(job))
        return False


def _find(job: Job, folder: _Results | None, options: InputOptions) -> Found | Failure:
    try:
        # The origin is taken before detection, in case the file is still being recorded.
        return Found(job, combine(job.paths, options.get("input_format")), folder.origin(job) if folder else "")
    except (SeldkitError, OSError) as error:
        return Failure(job, error)


def _finish(
    entry: Detection | Failure,
    model: Model,
    folder: _Results | None,
    output_format: OutputFormat,
    clock: bool,
) -> Outcome:
    if isinstance(entry, Failure):
        return _failure(*entry)
    job, origin, recording, events = entry
    result = folder.path(job) if folder else None
    try:
        columns = extra_columns(events, recording, clock)
        text = format_events(events, recording, output_format, model.classes, columns)
        if folder:
            folder.receipts.write(folder.path(job), text.encode(errors="surrogateescape"), origin)
    except (SeldkitError, OSError) as error:
        return _failure(job, error, f"cannot write {result}: ")
    reading = recording.reading
    if clock:
        reading += f"; starts at {recording.start_time}" if recording.start_time else "; has no start time for --clock"
    return Outcome(str(job.paths[0]), "detected", reading, result, events, columns, text)


def _failure(job: Job, error: SeldkitError | OSError, attempt: str = "") -> Outcome:
    name = str(job.paths[0])
    return Outcome(name, "failed", f"{name}: {attempt}{error.strerror}." if isinstance(error, OSError) else str(error))


def _remark(outcome: Outcome) -> str:
    return f"Error: {outcome.message}" if outcome.status == "failed" else f"{outcome.name}: {outcome.message}."


def _model_identity(model: Model) -> str:
    system = model.system
    settings = model.recipe.model_dump_json(), model.classes, system.thresholds.tolist(), system.precision
    digest = hashlib.sha256(ascii(settings).encode())
    for tensor in *system.parameters(), *system.buffers():
        digest.update(tensor.detach().cpu().float().numpy().tobytes())
    return digest.hexdigest()
