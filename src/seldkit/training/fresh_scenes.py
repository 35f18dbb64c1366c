"""Training material from a folder of clips: a pool of scenes that is renewed as training goes on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rich.progress import Progress
from torch import Tensor

from seldkit.audio import Recording
from seldkit.events import UNKNOWN, Event
from seldkit.features import FRAMES_PER_S, RecordingFeatures
from seldkit.geometry import Array
from seldkit.labels.classes import class_key
from seldkit.model import ClassScore
from seldkit.synthesis.clips import Library, Sounds
from seldkit.synthesis.inventions import disguise, invent, recast
from seldkit.synthesis.scenes import Stage
from seldkit.synthesis.settings import SceneSettings
from seldkit.synthesis.signals import RATE_HZ, one_of
from seldkit.systems.base import Reference, System
from seldkit.systems.spotlight.excerpts import EXCERPT_FRAMES
from seldkit.training.material import Prepared
from seldkit.workers import side_by_side

_SCENE_S = 20
_FEW_CLASSES = 10
_EDITION_WITH_CLASSES = 2022
_POOL_SCENES, _RENEWED_AT_ONCE = 48, 8
_USES = 12  # how often a second of scene is drawn before it is replaced
_LANE_SHARES = 0.04, 0.26, 0.38, 0.32  # of scenes with 0 to 3 lanes of the classes
_EVENTS_A_SCENE, _VALIDATION_EVENTS_A_CLASS = 9, 40
_VALIDATION_SCENES = 30, 300  # fewest and most


@dataclass(frozen=True)
class _HeldFeatures:
    values: Tensor

    def __len__(self) -> int:
        return len(self.values)

    def read(self, start: int, stop: int) -> Tensor:
        return self.values[start:stop].float()


class _Scene(NamedTuple):
    recording: Recording
    features: _HeldFeatures
    targets: Array
    events: list[Event]

    def reference(self) -> Reference:
        return Reference(self.features, self.events.copy)


@dataclass
class FreshScenes:
    """A scene's number always gives the same scene, so a resumed run sees what an unbroken one would."""

    library: Library
    seed: tuple[int, ...]
    batch_size: int
    trained_on: tuple[str, ...] = ()
    validated_on: tuple[str, ...] = ()
    _pool: list[_Scene] = field(default_factory=list)
    _made: int = 0

    @property
    def classes(self) -> tuple[str, ...]:
        return (*self.library.classes, UNKNOWN)

    @property
    def digest(self) -> str:
        return self.library.digest

    def prepare(self, system: System, work: Path, validates: bool, bars: Progress) -> Prepared:
        train, val = _stage(self.library.train), _stage(self.library.val)
        make = partial(_scene, train, system, self.seed, training=True)
        self._pool += side_by_side(make, range(_POOL_SCENES))
        self._made = _POOL_SCENES
        count = np.clip(len(val.sounds) * _VALIDATION_EVENTS_A_CLASS // _EVENTS_A_SCENE, *_VALIDATION_SCENES)
        numbers = range(count if validates and val.sounds else 0)
        references = list(side_by_side(lambda n: _scene(val, system, (), n, training=False).reference(), numbers))
        trained, held_out = (sum(map(len, part.values())) for part in (self.library.train, self.library.val))
        summary = f"fresh scenes of {trained} clips, validating on {held_out} others"
        return Prepared(self._pool, references, summary, partial(self._renew, make))

    def class_scores(
        self, system: System, references: list[Reference], detections: list[list[Event]]
    ) -> dict[str, ClassScore]:
        measured = system.score(references, detections, _EDITION_WITH_CLASSES).per_class if references else None
        scores = {}
        for index, name in enumerate(system.named_classes):
            trained, held_out = len(self.library.train[name]), len(self.library.val.get(name, []))
            scores[name] = score = ClassScore(training_clips=trained, held_out_clips=held_out)
            if measured and held_out:
                score.f_score, score.recall = measured["f_score"][index], measured["localization_recall"][index]
        return scores

    def _renew(self, make: Callable[[int], _Scene], step: int) -> None:
        drawn_s = step * self.batch_size * EXCERPT_FRAMES / FRAMES_PER_S
        due = _POOL_SCENES + int(drawn_s / _USES / _SCENE_S) // _RENEWED_AT_ONCE * _RENEWED_AT_ONCE
        numbers = range(max(self._made, due - _POOL_SCENES), due)
        for number, scene in zip(numbers, side_by_side(make, numbers), strict=True):
            self._pool[number % _POOL_SCENES] = scene
        self._made = due


def _stage(sounds: Sounds) -> Stage:
    """Sounds of no class are invented, or disguised clips, or the clips of a folder named `unknown`."""
    named = {name: clips for name, clips in sounds.items() if class_key(name) != UNKNOWN}
    given = [clip for name, clips in sounds.items() if name not in named for clip in clips]
    own = [clip for clips in named.values() for clip in clips]

    def interferer(rng: np.random.Generator) -> Array:
        if given and rng.random() < 0.6:
            return one_of(given, rng)
        # Many classes hem one another in. A few would otherwise share all that sounds recorded among themselves.
        if own and len(named) <= _FEW_CLASSES and rng.random() < 0.7:
            return recast(one_of(own, rng), rng)
        return disguise(one_of(own, rng), rng) if own and rng.random() < 0.35 else invent(rng)

    return Stage(named, interferer)


def _scene(stage: Stage, system: System, seed: tuple[int, ...], number: int, *, training: bool) -> _Scene:
    rng = np.random.default_rng([training, number, *seed])
    overlap = int(rng.choice(len(_LANE_SHARES), p=_LANE_SHARES))
    # With few classes, more of what a model will meet is of none of them.
    interference = int(rng.binomial(2, 0.3 if len(stage.sounds) > _FEW_CLASSES else 0.85)) if overlap else 0
    settings = SceneSettings(
        seconds=_SCENE_S,
        overlap=overlap,
        interference=interference,
        moving=0.4,
        pause_s=(0.1, rng.uniform(2, 7)),
        elevation=(-90, 90) if rng.random() < 0.2 else (-50, 50),
        level_db=(-8, 8),
        speed=(0.87, 1.15) if training else (1, 1),
        background="none" if rng.random() < 0.04 else "random",
        snr_db=(3, 38),
        reverberation_s=(0, 0) if rng.random() < 0.04 else None,
        microphone="ideal" if rng.random() < 0.15 else "real",
    )
    scene = stage.scene(settings, rng)
    source = RecordingFeatures(system.front_end, Recording(scene.audio, RATE_HZ))
    events = scene.events + scene.interferers
    features = _HeldFeatures(source.read(0, len(source)).half())
    return _Scene(source.recording, features, system.targets(events, len(source)), events)
