"""The training loop. A system's networks take turns, so that the whole can be validated at any time."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from accelerate import Accelerator
from rich.progress import Progress

from seldkit.errors import SeldkitError
from seldkit.scoring import Scores
from seldkit.systems.base import Reached, Recipe, System, Task
from seldkit.systems.hardware import keep_freed_memory
from seldkit.training.checkpoint import Checkpoint, RunState
from seldkit.training.muon import Muon
from seldkit.training.team import Team

CHECKPOINT_EVERY_S = 20.0
_WORTH_WATCHING_S = 300  # Before then, a run that keeps its last weights has better uses for its minutes.
_VALIDATION_SHARE = 0.04  # of a run that counts minutes


@dataclass(frozen=True)
class Budget:
    """Wall-clock seconds if there are any, or else epochs."""

    seconds: float | None
    epochs: int


class Learner:
    """One network with its optimiser."""

    def __init__(self, task: Task, system: System, recipe: Recipe, accelerator: Accelerator) -> None:
        self.task, self.system, self.recipe, self.accelerator = task, system, recipe, accelerator
        parameters = task.network.parameters()
        kind = Muon if recipe.optimiser == "muon" else torch.optim.AdamW
        optimiser = kind(parameters, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True)
        self.network, self.optimiser = accelerator.prepare(task.network, optimiser)

    def step(self, rng: np.random.Generator, reached: Reached) -> float:
        torch.manual_seed(int(rng.integers(2**63)))
        inputs, target = self.task.draw(rng, reached)
        for group in self.optimiser.param_groups:
            group["lr"] = self.recipe.learning_rate * self.task.schedule(reached)
        with self.system.autocast():
            output = self.network(*inputs)
        loss = self.task.loss(output.float(), target.to(output.device))
        self.optimiser.zero_grad()
        self.accelerator.backward(loss)
        if self.recipe.max_gradient_norm:
            self.accelerator.clip_grad_norm_(self.network.parameters(), self.recipe.max_gradient_norm)
        with self.system.autocast():
            self.optimiser.step()
        return loss.item()


@dataclass
class Loop:
    system: System
    recipe: Recipe
    tasks: Sequence[Task]
    budget: Budget
    seed: int
    state: RunState
    checkpoint: Checkpoint
    validate: Callable[[], Scores] | None
    renew: Callable[[int], None]
    team: Team
    bars: Progress

    def run(self) -> None:
        """Train to the end of the budget, and leave the system with the weights to keep."""
        keep_freed_memory()
        state = self.state
        learners = [Learner(task, self.system, self.recipe, self.team.accelerator) for task in self.tasks]
        optimisers = [learner.optimiser for learner in learners]
        self._best = self.checkpoint.restore(self.system, optimisers)
        self._losses: dict[str, float] = {}
        if state.steps:
            self.bars.console.print(f"Resuming at {self._overall_progress():.0%}.")
        bar = self.bars.add_task("Training", total=1)
        self.team.wait()
        self._origin, saved_at_s = time.monotonic() - state.elapsed_s, state.elapsed_s
        self.system.train()
        while self._overall_progress() < 1:
            self._step(min(learners, key=lambda learner: self._turn(learner.task)))
            self._validate_if_due()
            is_due = self._overall_progress() >= 1 or state.elapsed_s - saved_at_s >= CHECKPOINT_EVERY_S
            if is_due and self.team.leads:
                self.checkpoint.write(state, self.system, optimisers, self._best)
                saved_at_s = state.elapsed_s
            self.bars.update(bar, completed=self._overall_progress())
        self.system.eval()
        if self._best:
            self.system.load_state_dict(self._best)

    def epochs_done(self) -> dict[str, float]:
        return {task.name: round(self.state.steps.get(task.name, 0) / task.steps_per_epoch, 2) for task in self.tasks}

    def _progress(self, task: Task) -> float:
        if self.budget.seconds is None:
            return self.state.steps.get(task.name, 0) / (self.budget.epochs * task.epochs_factor * task.steps_per_epoch)
        return min(self.state.elapsed_s / self.budget.seconds, 1)

    def _overall_progress(self) -> float:
        return min(map(self._progress, self.tasks))

    def _turn(self, task: Task) -> float:
        """The task with the lowest value is the furthest behind."""
        if self.budget.seconds is None:
            return self._progress(task)
        return self.state.stepping_s.get(task.name, 0) / task.time_share

    def _step(self, learner: Learner) -> None:
        name, started = learner.task.name, time.monotonic()
        step = self.state.steps.get(name, 0)
        # Seeding every step afresh lets a resumed run draw just what an unbroken one would.
        rng = np.random.default_rng([self.seed, step, *name.encode(), self.team.rank])
        self.renew(step)
        loss = learner.step(rng, Reached(self._progress(learner.task), step / learner.task.steps_per_epoch))
        if not math.isfinite(loss):
            raise SeldkitError(f"Training of {name} diverged at step {step}. Try a lower learning_rate.")
        self._losses[name] = 0.95 * self._losses.get(name, loss) + 0.05 * loss
        self.state.steps[name] = step + 1
        now = time.monotonic()
        self.state.elapsed_s, step_s = self.team.agreed(now - self._origin, now - started)
        self.state.stepping_s[name] = self.state.stepping_s.get(name, 0) + step_s

    def _validate_if_due(self) -> None:
        state, progress = self.state, self._overall_progress()
        due = int(progress * self.recipe.validations)
        if due <= state.validations_due:
            return
        state.validations_due = due
        losses = ", ".join(f"{name} {loss:.4f}" for name, loss in self._losses.items())
        line = (
            f"{progress:4.0%}  {state.elapsed_s:5.0f} s  epoch {min(self.epochs_done().values()):.1f}  loss: {losses}"
        )
        is_wanted = self.recipe.keep == "best" or state.elapsed_s >= _WORTH_WATCHING_S
        is_cheap = state.validating_s <= _VALIDATION_SHARE * state.elapsed_s
        affordable = self.budget.seconds is None or (is_wanted and is_cheap)
        # The last weights are scored after the loop anyway, and here only if they have a rival.
        if self.validate and (affordable if progress < 1 else bool(self._best)):
            started = time.monotonic()
            self.system.eval()
            scores = self.validate()
            self.system.train()
            state.validating_s += time.monotonic() - started
            line += f"  validation: {scores.summary()}"
            self._keep_if_best(scores.overall["seld_score"])
        self.bars.console.print(line)

    def _keep_if_best(self, seld_score: float) -> None:
        best = self.state.best_score
        if self.recipe.keep == "best" and math.isfinite(seld_score) and (best is None or seld_score <= best):
            self.state.best_score = seld_score
            self._best = {name: tensor.to("cpu", copy=True) for name, tensor in self.system.state_dict().items()}
