"""Spotlight as a system: training on the looks that it would take, and detecting block by block."""

import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial

import numpy as np
import torch
from torch import Tensor

from seldkit.events import UNKNOWN, Event, Point
from seldkit.features import FeatureSource, MelCovariance
from seldkit.features.covariance import to_covariance
from seldkit.features.front_end import SILENCE_DB, audible
from seldkit.geometry import Array, to_angles
from seldkit.labels.classes import class_indices
from seldkit.systems.base import Batch, Deployment, Example, Reached, Reference, System, Task, warm_then_decay
from seldkit.systems.hardware import on_a_core_each
from seldkit.systems.spotlight import confidence, supervision
from seldkit.systems.spotlight.decoding import Candidate, Tracks
from seldkit.systems.spotlight.excerpts import UNHURRIED_EPOCHS, Excerpts
from seldkit.systems.spotlight.field import LEVEL_REACH_STEPS, STEP_FRAMES, STEPS_PER_S, Field
from seldkit.systems.spotlight.looks import VIEW_CHANNELS, Looks, view
from seldkit.systems.spotlight.network import Answer, LookNetwork
from seldkit.systems.spotlight.proposals import propose
from seldkit.systems.spotlight.recipe import SpotlightRecipe
from seldkit.systems.spotlight.sightings import Sightings
from seldkit.systems.spotlight.tracking import unit
from seldkit.systems.step_encoder import REACH_STEPS

_BLOCK_STEPS, _LONGEST_LONE_BLOCK_STEPS = 650, 200
CONTEXT_STEPS = LEVEL_REACH_STEPS + REACH_STEPS
_ROW_MULTIPLE, _CACHE_SIZED_ROWS = 32, 1500
_MISAIM = 0.06  # radians, at random, in training
_WARM_UP, _MOST_HASTE = 0.05, 2
_NAMED_THRESHOLDS = 0.35, 0.3, 0.4, 0.25, 0.45, 0.2, 0.5  # A tie goes to the earlier.
_LOCATED_THRESHOLD = 0.6
_AS_GOOD = 0.002  # SELD scores this close differ by chance.


class SpotlightSystem(System):
    edition = 2021
    class_layers = ("network.name.",)
    confidence_weights: Tensor

    def __init__(self, recipe: SpotlightRecipe, classes: Sequence[str]) -> None:
        super().__init__(recipe, classes, MelCovariance())
        self.recipe, self.other_classes = recipe, recipe.other_classes
        self.normaliser.standardises = False
        [self._unknown] = class_indices([UNKNOWN], classes)
        self.thresholds = self._thresholds(_NAMED_THRESHOLDS[0])
        self.network = LookNetwork(len(classes), recipe)
        self.register_buffer("confidence_weights", torch.tensor(confidence.UNFITTED))

    def targets(self, events: Sequence[Event], frames: int) -> Array:
        return supervision.source_table(events, self.classes, frames)

    def tasks(self, examples: Sequence[Example]) -> list[Task]:
        excerpts = Excerpts(examples, self.recipe, self.device)
        steps = excerpts.crops.steps_per_epoch(self.recipe.batch_size)
        return [Task("looks", self.network, partial(self._batch, excerpts), supervision.loss, _schedule, steps)]

    def _batch(self, excerpts: Excerpts, rng: np.random.Generator, reached: Reached) -> Batch:
        field, sources = excerpts.draw(rng, reached)
        looks = propose(field).padded(_ROW_MULTIPLE)
        misaim = rng.normal(0, _MISAIM, (looks.number.max() + 2, 3))[looks.number + 1]
        looks = looks._replace(direction=unit(looks.direction + misaim))
        place, axes, number, step, direction = self._tensors(looks.place, looks.axes(rng), *looks.layout())
        target = supervision.look_targets(sources, place, direction, number >= 0, len(self.classes))
        views = excerpts.hide_bands(view(field, place, axes), looks.number, rng, reached)
        return Batch((views, number, step, direction), target)

    def _tensors(self, *arrays: Array) -> list[Tensor]:
        return [torch.from_numpy(array).to(self.device) for array in arrays]

    @torch.inference_mode()
    def sightings(self, features: FeatureSource, steps: range) -> Sightings:
        """What the looks find in those steps. Only the seconds around them are read."""
        first = max(steps.start - CONTEXT_STEPS, 0)
        block = _read(features, first * STEP_FRAMES, (steps.stop + CONTEXT_STEPS) * STEP_FRAMES)
        [found] = self._look([block], range(steps.start - first - REACH_STEPS, steps.stop - first + REACH_STEPS))
        found = found._replace(step=found.step + first)
        return found.take((found.step >= steps.start) & (found.step < steps.stop))

    def _look(self, blocks: Sequence[Tensor], places: range = range(sys.maxsize)) -> list[Sightings]:
        """In separate blocks of features, all at once. Shorter ones are filled up with silence."""
        steps = -(-max(map(len, blocks)) // STEP_FRAMES)
        features = self.front_end.empty(len(blocks), steps * STEP_FRAMES)
        for target, block in zip(features, blocks, strict=True):
            target[: len(block)], target[len(block) :], target[len(block) :, :, 0] = block, 0, SILENCE_DB - 1
        features = features.to(self.device)
        field = Field.of(to_covariance(features), audible(features))
        found = self._answers(field, propose(field).within(places)).distinct()
        block_index, found = found.step // steps, found._replace(step=found.step % steps)
        return [found.take(block_index == index) for index in range(len(blocks))]

    def _answers(self, field: Field, looks: Looks) -> Sightings:
        rows = _CACHE_SIZED_ROWS if self.device.type == "cpu" else sys.maxsize
        portions = [portion.padded(_ROW_MULTIPLE) for portion in looks.split(rows)]
        convolved, looks = torch.cat([self._convolved(field, portion) for portion in portions]), Looks.join(portions)
        with self.autocast():
            output = self.network.answer(convolved, *self._tensors(*looks.layout()))
        answer = Answer.of(output.float())
        presence, classes = answer.presence.sigmoid().cpu().numpy(), answer.classes.softmax(dim=1).cpu().numpy()
        return Sightings(looks.place, looks.direction, presence, classes).take(looks.number >= 0)

    def _convolved(self, field: Field, looks: Looks) -> Tensor:
        number, place, axes = self._tensors(looks.number, looks.place, looks.axes())
        views = view(field, place, axes)
        with self.autocast():
            return self.network.encoder.convolved(views, number)

    def candidates(self, features: FeatureSource) -> Iterator[Candidate]:
        tracks, steps = Tracks(), -(-len(features) // STEP_FRAMES)
        blocks = _blocks(steps)
        with closing(on_a_core_each(partial(self.sightings, features), blocks, self.device)) as found:
            for block, sightings in zip(blocks, found, strict=True):
                yield from tracks.add(sightings, block.stop if block.stop < steps else math.inf)

    def events(self, candidates: Iterable[Candidate], thresholds: Array | None = None) -> list[Event]:
        """Those that are confident enough. With the class `unknown`, so is a sure source whose name is unsure."""
        candidates = list(candidates)
        thresholds = self.thresholds if thresholds is None else thresholds
        chances = confidence.confidences(candidates, self.confidence_weights.cpu().numpy()).tolist()
        events = []
        for candidate, (named, located) in zip(candidates, chances, strict=True):
            if candidate.label != self._unknown and named >= thresholds[candidate.label]:
                events.append(_event(candidate, self.classes[candidate.label], named))
            elif self._unknown >= 0 and located >= thresholds[self._unknown]:
                events.append(_event(candidate, self.classes[self._unknown], located))
        return events

    def detect(self, features: FeatureSource) -> list[Event]:
        return self.events(self.candidates(features))

    @torch.inference_mode()
    def detect_short(self, recordings: Sequence[FeatureSource]) -> list[list[Event]]:
        found = self._look([_read(features, 0, len(features)) for features in recordings])
        return [self.events(Tracks().add(sightings, math.inf)) for sightings in found]

    def tune(self, validation: Sequence[Reference]) -> list[list[Event]]:
        """Fit the confidence, then choose one threshold: a class has too few validation sounds for its own."""
        found = [list(self.candidates(features)) for features, _ in validation]
        verdicts = []
        for candidates, (features, events) in zip(found, validation, strict=True):
            sources = self.targets(events(), len(features))
            verdicts += [confidence.judge(candidate, sources) for candidate in candidates]
        weights = confidence.fit_weights([c for candidates in found for c in candidates], verdicts, self._unknown)
        self.confidence_weights.copy_(torch.from_numpy(weights))
        validation = [Reference(features, events().copy) for features, events in validation]
        trials = [self._thresholds(named) for named in _NAMED_THRESHOLDS]
        costs = [self.score(validation, (self.events(c, t) for c in found)).overall["seld_score"] for t in trials]
        # New rooms and sounds lower the confidence. Without `unknown` to catch them, their events would be lost.
        lowest = min((t for t, cost in zip(trials, costs, strict=True) if not cost > min(costs) + _AS_GOOD), key=min)
        self.thresholds = lowest if self._unknown < 0 else trials[np.argmin(costs)]
        return [self.events(candidates) for candidates in found]

    def deployment(self) -> Deployment:
        rows = 2 * REACH_STEPS
        inputs = {
            "views": torch.zeros(rows, self.front_end.bands, VIEW_CHANNELS),
            "looks": torch.zeros(rows).long(),
            "steps": torch.arange(rows),
            "directions": torch.zeros(rows, 3),
        }
        axes = {name: {0: "rows"} for name in (*inputs, "answers")}
        settings = {
            "frames_per_step": STEP_FRAMES,
            "level_reach_steps": LEVEL_REACH_STEPS,
            "confidence_weights": self.confidence_weights.tolist(),
        }
        return Deployment(self.network, inputs, "answers", axes, settings)

    def _thresholds(self, named: float) -> Array:
        return np.where(np.arange(len(self.classes)) == self._unknown, _LOCATED_THRESHOLD, named)


def _blocks(steps: int) -> list[range]:
    """An even number, for two cores. It depends on the length alone, so that the cores change no result."""
    count = 1 if steps <= _LONGEST_LONE_BLOCK_STEPS else 2 * -(-steps // (2 * _BLOCK_STEPS))
    return [range(steps * index // count, steps * (index + 1) // count) for index in range(count)]


def _read(features: FeatureSource, start: int, stop: int) -> Tensor:
    """The first and the last frame of a recording hold the click of its cut, so their neighbours stand in for them."""
    block = features.read(start, stop)
    if len(block) > 2 and start == 0:
        block[0] = block[1]
    if len(block) > 2 and stop >= len(features):
        block[-1] = block[-2]
    return block


def _schedule(reached: Reached) -> float:
    """A short run takes larger steps."""
    haste = min(1 / math.sqrt(reached.length_share(UNHURRIED_EPOCHS)), _MOST_HASTE)
    return haste * warm_then_decay(reached.progress, _WARM_UP)


def _event(candidate: Candidate, label: str, chance: float) -> Event:
    times = (candidate.first_step + 0.5 + np.arange(len(candidate.path))) / STEPS_PER_S
    path = tuple(map(Point, times.tolist(), *(angles.tolist() for angles in to_angles(candidate.path)), strict=False))
    return Event(label, candidate.start / STEPS_PER_S, candidate.stop / STEPS_PER_S, path, chance)
