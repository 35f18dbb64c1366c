"""Training the four networks, and handing them to the algorithm."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from seldkit.events import Event
from seldkit.features import AmplitudePhase, FeatureSource, LogMelIntensity
from seldkit.geometry import Array
from seldkit.systems.augmentation import augment, other_tempo, ripples_db
from seldkit.systems.base import Batch, Example, Reached, System, Task
from seldkit.systems.consecutive.algorithm import Predictors, consecutive_ensemble
from seldkit.systems.consecutive.fast_networks import fast_networks
from seldkit.systems.consecutive.paper_networks import paper_networks
from seldkit.systems.consecutive.parts import event_spans, event_targets, frame_targets, subtask_targets, training_spans
from seldkit.systems.consecutive.recipe import ConsecutiveRecipe
from seldkit.systems.consecutive.subtasks import SUBTASKS, Subtask
from seldkit.systems.crops import Crops, looped
from seldkit.systems.windows import WindowReader

_FRAMES_AROUND_EVENT = 16


class ConsecutiveSystem(System):
    edition = 2019
    class_layers = ("networks.class.output.",)

    def __init__(self, recipe: ConsecutiveRecipe, classes: Sequence[str]) -> None:
        fast = recipe.networks == "fast"
        super().__init__(recipe, classes, LogMelIntensity() if fast else AmplitudePhase())
        self.recipe = recipe
        self.normaliser.standardises = not fast  # The fast networks compute with the intensity vectors as they are.
        self.subtasks = (fast_networks if fast else paper_networks)(recipe, len(classes))
        self.networks = nn.ModuleDict({str(name): network for name, network in self.subtasks.items()})

    def targets(self, events: Sequence[Event], frames: int) -> Array:
        return frame_targets(events, self.classes, frames)

    def tasks(self, examples: Sequence[Example]) -> list[Task]:
        tasks = []
        for subtask in SUBTASKS:
            network = self.subtasks[subtask]
            find = (
                partial(event_spans, margin=_FRAMES_AROUND_EVENT)
                if network.is_steered
                else partial(training_spans, subtask)
            )
            spans = np.array([(i, *span) for i, example in enumerate(examples) for span in find(example.targets)])
            if not len(spans):  # Without overlaps in the data there is nothing for doa2 to learn, or to do.
                continue
            crops = Crops(spans[:, 2] - spans[:, 1], network.frames)
            draw = partial(self._batch, subtask, examples, spans, crops)
            pace = crops.steps_per_epoch(self.recipe.batch_size), network.epochs_factor, network.time_share
            tasks.append(Task(subtask, network, draw, network.loss, network.schedule, *pace))
        return tasks

    def _batch(
        self,
        subtask: Subtask,
        examples: Sequence[Example],
        spans: Array,
        crops: Crops,
        rng: np.random.Generator,
        _: Reached,
    ) -> Batch:
        def sequence() -> tuple[Tensor, Tensor]:
            """Parts that are too short are joined by others, or else repeated."""
            parts: list[tuple[Tensor, Tensor]] = []
            room = crops.length
            while room > 0 and not (parts and self.subtasks[subtask].judges_whole_chunks):
                index, offset = crops.draw(rng)
                example, start, stop, slot = spans[index].tolist()
                frames = range(start + offset, min(start + offset + room, stop))
                parts.append(self._part(subtask, examples[example], frames, slot, rng))
                room -= len(parts[-1][0])
            features, targets = (looped(torch.cat(side), crops.length) for side in zip(*parts, strict=True))
            return features, targets

        features, targets = map(torch.stack, zip(*(sequence() for _ in range(self.recipe.batch_size)), strict=True))
        if subtask == "doa2" or self.subtasks[subtask].is_steered:
            return Batch((self.network_input(features), targets[..., -3:].to(self.device)), targets[..., :-3])
        return Batch((self.network_input(features),), targets)

    def _part(
        self, subtask: Subtask, example: Example, frames: range, slot: int, rng: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        features = self.training_frames(example, frames.start, frames.stop)
        table, is_steered = example.targets[frames.start : frames.stop], self.subtasks[subtask].is_steered
        if "timbre" in self.recipe.augmentation:
            chosen = other_tempo(2 * len(frames), rng)
            chosen = chosen[chosen < len(frames)]
            features, table = features.index_select(0, torch.as_tensor(chosen, device=self.device)), table[chosen]
            features[..., :4] += ripples_db(1, len(chosen), self.front_end.bands, rng)[0, ..., None].to(self.device)
        features, rotation = augment(features, self.recipe.augmentation, rng)
        table = np.array(table)
        table["vector"] = rotation.turn_vectors(torch.from_numpy(table["vector"].copy()))
        if is_steered:
            return features, event_targets(table, slot, len(self.classes))
        return features, subtask_targets(subtask, table, slot, len(self.classes))

    def predictors(self, features: FeatureSource) -> Predictors:
        """The four networks, each run only on the frames that it is asked about."""
        reader = WindowReader(self, features)

        @torch.inference_mode()
        def run(subtask: Subtask, chunk: range, known: Array | None = None) -> Array:
            network = self.subtasks[subtask]

            def answer(batch: Tensor) -> Tensor:
                frames = batch.shape[2]
                if network.judges_whole_chunks:
                    batch = batch[:, :, torch.arange(network.frames) % frames]
                given = [] if known is None else [batch.new_tensor(known).expand(len(batch), batch.shape[2], 3)]
                return network.answer(network(batch, *given).float())[:, :frames]

            return reader.run(answer, chunk, network.frames, network.margin).numpy()

        def noas() -> Array:
            counts = run("noas", range(len(features)))[:, 0]
            return np.where(reader.audible.numpy(), counts, 0)

        def classes(chunk: range, direction: Array) -> Array:
            network = self.subtasks["class"]
            if not network.is_steered:
                return run("class", chunk)
            around = range(max(chunk.start - network.margin, 0), min(chunk.stop + network.margin, len(features)))
            return run("class", around, direction)[chunk.start - around.start : chunk.stop - around.start]

        return Predictors(noas, partial(run, "doa1"), partial(run, "doa2"), classes, self.subtasks["class"].is_steered)

    def decode(self, predictors: Predictors) -> list[Event]:
        settings = self.recipe.model_dump(include={"min_run_frames", "usable_frames", "same_degrees"})
        return consecutive_ensemble(predictors, self.classes, **settings)

    def detect(self, features: FeatureSource) -> list[Event]:
        return self.decode(self.predictors(features))
