"""A trained model, and the folder that stores it."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Unpack

import numpy as np
import safetensors.torch
import torch
from pydantic import BaseModel, Field, FiniteFloat
from torch.overrides import TorchFunctionMode

from seldkit.audio import Recording
from seldkit.audio.opening import Audio, InputOptions
from seldkit.datasets import open_recording
from seldkit.errors import SeldkitError, describe
from seldkit.events import Event
from seldkit.features import RecordingFeatures
from seldkit.files import PathLike, read_text, refuse_existing, write_bytes
from seldkit.labels.classes import distinct_classes
from seldkit.limits import MAX_CLASSES
from seldkit.progress import never_backwards
from seldkit.systems.base import Recipe, System
from seldkit.systems.hardware import Device, Precision, keep_freed_memory, pick_device
from seldkit.systems.recipes import RECIPES

FORMAT_VERSION = 1
STARTER = "starter"
DESCRIPTION_FILE, WEIGHTS_FILE = "model.json", "weights.safetensors"
CHECKPOINT_FOLDER = "seldkit-checkpoint"
_BUNDLED = Path(__file__).parent / "models"


class ClassScore(BaseModel):
    """On scenes of held-out clips. The scores are None for a class that had none to hold out."""

    training_clips: int
    held_out_clips: int
    f_score: float | None = None
    recall: float | None = None


class History(BaseModel):
    """How a model came about. Recordings are known by their fingerprints."""

    trained_on: list[str] = []
    validated_on: list[str] = []
    seed: int = 0
    minutes: float | None = None  # as asked for
    epochs: int | None = None
    learning_s: float = 0
    epochs_done: dict[str, float] = {}  # by each network
    validation: dict[str, float | None] = {}
    class_scores: dict[str, ClassScore] = {}  # after training from clips


class _Description(BaseModel):
    format_version: int
    recipe: dict[str, Any]
    classes: list[Annotated[str, Field(min_length=1)]] = Field(min_length=1, max_length=MAX_CLASSES + 1)
    thresholds: list[Annotated[float, Field(ge=0, le=1)]]
    history: History
    feature_mean: list[list[FiniteFloat]]
    feature_deviation: list[list[FiniteFloat]]


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    system: System
    history: History

    @property
    def classes(self) -> tuple[str, ...]:
        return self.system.classes

    def detect(
        self,
        audio: Audio | Recording,
        sample_rate: int | None = None,
        *,
        on_progress: Callable[[float], object] | None = None,
        **options: Unpack[InputOptions],
    ) -> list[Event]:
        """The events in a recording, by start time. Takes what `open_recording` takes, or what it gives.

        `on_progress` is told the share of the recording that has been read, perhaps from another thread.
        """
        if isinstance(audio, Recording) and (sample_rate or options):
            raise SeldkitError(f"{audio.name}: is open already. Give the options to open_recording instead.")
        recording = audio if isinstance(audio, Recording) else open_recording(audio, sample_rate, **options)
        keep_freed_memory()
        on_progress = on_progress and never_backwards(on_progress)
        features = RecordingFeatures(self.system.front_end, recording, self.system.device, on_progress)
        return _in_order(self.system.detect(features), recording)

    def detect_short(self, recordings: Sequence[Recording]) -> list[list[Event]]:
        """As `detect` for each, but faster. They are held in memory together."""
        keep_freed_memory()
        features = [RecordingFeatures(self.system.front_end, each, self.system.device) for each in recordings]
        return list(map(_in_order, self.system.detect_short(features), recordings, strict=False))

    def save(self, folder: PathLike, *, overwrite: bool = False) -> None:
        if not overwrite:
            refuse_existing(Path(folder, DESCRIPTION_FILE))
            refuse_existing(Path(folder, WEIGHTS_FILE))
        description = _Description(
            format_version=FORMAT_VERSION,
            recipe=self.recipe.model_dump(),
            classes=list(self.classes),
            thresholds=self.system.thresholds.tolist(),
            history=self.history,
            feature_mean=self.system.normaliser.mean.tolist(),
            feature_deviation=self.system.normaliser.deviation.tolist(),
        )
        weights = {name: tensor.cpu().contiguous() for name, tensor in self.system.state_dict().items()}
        # An old description must never stand beside new weights.
        Path(folder, DESCRIPTION_FILE).unlink(missing_ok=True)
        write_bytes(Path(folder, WEIGHTS_FILE), safetensors.torch.save(weights))
        write_bytes(Path(folder, DESCRIPTION_FILE), description.model_dump_json(indent=1).encode())


def _in_order(events: list[Event], recording: Recording) -> list[Event]:
    end_s = recording.duration_s  # The last frame may reach past it.
    inside = (replace(e, end=end_s) if e.end > end_s else e for e in events if e.start < end_s)
    return sorted(inside, key=lambda event: (event.start, event.label))


class _Uninitialised(TorchFunctionMode):
    """Layers draw no random weights. That would use up random numbers, and on the meta device import SymPy."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func.__name__.endswith(("uniform_", "normal_")):
            return args[0] if args else kwargs["tensor"]
        return func(*args, **kwargs or {})


def load(model: PathLike | None = None, *, device: Device = "auto", precision: Precision = "auto") -> Model:
    """Open a model folder, or a bundled model by its name; by default `starter`."""
    folder = _BUNDLED / STARTER if model is None else _find(Path(model))
    path = folder / DESCRIPTION_FILE
    try:
        stored = json.loads(read_text(path))
        if stored["format_version"] > FORMAT_VERSION:
            raise SeldkitError(f"{path}: has the newer format {stored['format_version']}. Upgrade seldkit to open it.")
        description = _Description.model_validate(stored)
        recipe = type(RECIPES[description.recipe["name"]]).model_validate(description.recipe)
        if not len(distinct_classes(description.classes)) == len(description.classes) == len(description.thresholds):
            raise ValueError("it needs different classes, with one threshold each")
        path = folder / WEIGHTS_FILE
        weights = safetensors.torch.load_file(path)
        with torch.device("meta"), _Uninitialised():  # A wrong recipe must not fill the memory before it is found out.
            shapes = {name: tensor.shape for name, tensor in recipe.build(description.classes).state_dict().items()}
        if shapes != {name: tensor.shape for name, tensor in weights.items()}:
            raise ValueError("its tensors are not those of the recipe")
        with _Uninitialised():
            system = recipe.build(description.classes)
        system.load_state_dict(weights)
        path = folder / DESCRIPTION_FILE
        system.thresholds = np.array(description.thresholds)
        for name, values in ("mean", description.feature_mean), ("deviation", description.feature_deviation):
            statistic = system.normaliser.get_buffer(name)
            statistic.copy_(torch.tensor(values).view_as(statistic))
    except (ValueError, KeyError, TypeError, RuntimeError, OSError, safetensors.SafetensorError) as error:
        raise SeldkitError(
            f"{path}: damaged or incomplete ({describe(error)}). Copy the model's folder again."
        ) from None
    system.precision = precision
    return Model(recipe, system.to(pick_device(device)).eval(), description.history)


def _find(model: Path) -> Path:
    bundled = {path.parent.name: path.parent for path in _BUNDLED.glob(f"*/{DESCRIPTION_FILE}")}
    if (model / DESCRIPTION_FILE).exists():
        return model
    if (model / CHECKPOINT_FOLDER).exists():
        raise SeldkitError(f"{model}: its training has not finished. Run the same 'seldkit train' command again.")
    if str(model) in bundled:
        return bundled[str(model)]
    raise SeldkitError(
        f"{model}: not a model. Give a folder with a {DESCRIPTION_FILE}, or a bundled name: {', '.join(bundled)}."
    )
