"""`train`: from data folders to a model folder."""

import math
import os
import shutil
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from rich.progress import Progress

from seldkit.audio import InputFormat
from seldkit.datasets import open_dataset
from seldkit.errors import SeldkitError
from seldkit.files import PathLike, refuse_existing
from seldkit.model import CHECKPOINT_FOLDER, DESCRIPTION_FILE, STARTER, WEIGHTS_FILE, History, Model, load
from seldkit.progress import progress_bars
from seldkit.scoring import Scores
from seldkit.synthesis.clips import open_clips
from seldkit.systems.base import Recipe, Reference, System
from seldkit.systems.hardware import Device, Precision, pick_device
from seldkit.systems.recipes import get_recipe
from seldkit.systems.spotlight import SpotlightRecipe
from seldkit.training.checkpoint import Checkpoint, RunState
from seldkit.training.fresh_scenes import FreshScenes
from seldkit.training.inheritance import inherit
from seldkit.training.loop import Budget, Loop
from seldkit.training.material import Material, Recordings, fit_statistics
from seldkit.training.team import Team


def train(
    recipe: str,
    data: PathLike | Sequence[PathLike] | None = None,
    out: PathLike | None = None,
    *,
    clips: PathLike | None = None,
    minutes: float | None = None,
    epochs: int | None = None,
    seed: int = 0,
    start_from: PathLike | None = None,
    settings: Mapping[str, object] | None = None,
    input_format: InputFormat | None = None,
    device: Device = "auto",
    precision: Precision = "auto",
    overwrite: bool = False,
    progress: bool = True,
) -> Model:
    """Train a recipe on labelled folders or on a folder of clips, and save it in `out`.

    `start_from` is by default `starter` for clips, and otherwise `scratch`. The same call continues a broken run.
    """
    started = time.monotonic()
    chosen = get_recipe(recipe, settings)
    _check_budget(minutes, epochs, seed)
    if out is None or bool(data) == bool(clips):
        raise SeldkitError("Give --out, and either --data (labelled recordings) or --clips (a folder for each class).")
    if clips and not isinstance(chosen, SpotlightRecipe):
        raise SeldkitError(f"Only spotlight trains from clips. For {recipe}, run 'seldkit synth' and use --data.")
    budget = Budget(None if minutes is None else minutes * 60, epochs or chosen.epochs)
    work = Path(out, CHECKPOINT_FOLDER)
    checkpoint = Checkpoint(work / "state.safetensors")
    if not overwrite and not checkpoint.path.exists():
        refuse_existing(Path(out, DESCRIPTION_FILE))
        refuse_existing(Path(out, WEIGHTS_FILE))
    team = Team(pick_device(device))
    if chosen.batch_size % team.size:
        raise SeldkitError(f"{team.size} processes share each batch, so batch_size must be a multiple of {team.size}.")
    start_from = start_from or (STARTER if clips else "scratch")
    parent = None if start_from == "scratch" else load(start_from, device="cpu")

    with progress_bars(progress and team.leads) as bars:
        material: Material = (
            FreshScenes(open_clips(clips, bars.console.print), (seed, team.rank), chosen.batch_size // team.size)
            if clips
            else _recordings(data or (), chosen, input_format, bars)
        )
        if parent:
            chosen = chosen.starting_from(parent.recipe, parent.classes, material.classes)
        torch.manual_seed(seed)
        system = chosen.model_copy(update={"batch_size": chosen.batch_size // team.size}).build(material.classes)
        system.precision = precision
        if parent:
            inherit(system, parent.system, str(start_from))
        identity = chosen.model_dump(mode="json") | {"seconds": budget.seconds, "epochs": budget.epochs, "seed": seed}
        identity |= {"data": material.digest, "classes": list(material.classes), "from": str(start_from)}
        state = _continued_state(checkpoint, identity, overwrite)
        system.to(team.device)
        examples, references, summary, renew = material.prepare(system, work / f"targets{team.rank}", team.leads, bars)
        if not parent and system.normaliser.standardises:
            fit_statistics(system, examples)
        bars.console.print(f"Training {recipe} on {summary}, {len(system.named_classes)} classes, {team.device.type}.")
        tasks = [replace(t, steps_per_epoch=-(-t.steps_per_epoch // team.size)) for t in system.tasks(examples)]
        validate = partial(_score, system, references) if references else None
        loop = Loop(system, chosen, tasks, budget, seed, state, checkpoint, validate, renew, team, bars)
        loop.run()

        inherited = parent.history if parent else History()
        history = History(
            trained_on=sorted({*inherited.trained_on, *material.trained_on}),
            validated_on=sorted({*inherited.validated_on, *material.validated_on}),
            seed=seed,
            learning_s=round(state.elapsed_s, 1),
            minutes=minutes,
            epochs=epochs,
            epochs_done=loop.epochs_done(),
        )
        detections = system.tune(references) if references else []
        if references:
            scores = system.score(references, detections)
            history.validation = scores.to_dict()["overall"]
            bars.console.print(f"Validation of the saved model, edition {scores.edition}: {scores.summary()}")
        if isinstance(material, FreshScenes):
            history.class_scores = material.class_scores(system, references, detections)
        if team.leads:
            Model(chosen, system, history).save(out, overwrite=True)
            shutil.rmtree(work)
        team.wait()
        bars.console.print(
            f"Saved {out}: {state.elapsed_s:.0f} s of learning, {time.monotonic() - started:.0f} s in all."
        )
    return Model(chosen, system, history) if team.leads else load(out, device=device, precision=precision)


def _recordings(
    data: PathLike | Sequence[PathLike], recipe: Recipe, input_format: InputFormat | None, bars: Progress
) -> Recordings:
    folders = [data] if isinstance(data, str | os.PathLike) else data
    datasets = [open_dataset(folder, input_format) for folder in folders]
    for dataset in datasets:
        bars.console.print(f"{dataset.root}: {dataset.reading(dataset.split('train') or None)}.")
    return Recordings(datasets, recipe, bars)


def _check_budget(minutes: float | None, epochs: int | None, seed: int) -> None:
    if minutes is not None and epochs is not None:
        raise SeldkitError("Give either minutes or epochs, not both.")
    if not all(0 < amount < math.inf for amount in (minutes, epochs) if amount is not None):
        raise SeldkitError("Minutes and epochs must be more than 0.")
    if not 0 <= seed < 2**63:
        raise SeldkitError("The seed must be a whole number from 0 to 2**63 - 1.")


def _continued_state(checkpoint: Checkpoint, identity: dict[str, object], overwrite: bool) -> RunState:
    """Even with `overwrite`, a run continues its own checkpoint."""
    try:
        return checkpoint.read_state(identity)
    except SeldkitError:
        if not overwrite:
            raise
    checkpoint.path.unlink(missing_ok=True)
    return RunState(identity=identity)


def _score(system: System, references: Sequence[Reference]) -> Scores:
    return system.score(references, (system.detect(features) for features, _ in references))
