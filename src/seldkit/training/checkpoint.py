"""The whole state of a run in one safetensors file, replaced atomically."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
from pydantic import BaseModel
from torch import Tensor, nn
from torch.optim import Optimizer

from seldkit.errors import SeldkitError
from seldkit.files import write_bytes

FORMAT_VERSION = 1
Weights = dict[str, Tensor]


class RunState(BaseModel):
    """`identity` holds all that must be the same for a run to continue this one."""

    format_version: int = FORMAT_VERSION
    identity: dict[str, Any]
    steps: dict[str, int] = {}
    stepping_s: dict[str, float] = {}
    elapsed_s: float = 0
    validating_s: float = 0
    validations_due: int = 0
    best_score: float | None = None


@dataclass(frozen=True)
class Checkpoint:
    path: Path

    def read_state(self, identity: dict[str, Any]) -> RunState:
        """The stored state, or a new one if there is none."""
        if not self.path.exists():
            return RunState(identity=identity)
        try:
            with safetensors.safe_open(self.path, "pt") as file:
                state = RunState.model_validate_json(file.metadata()["state"])
        except safetensors.SafetensorError, ValueError, KeyError, TypeError:
            raise SeldkitError(f"{self.path}: damaged. Pass --overwrite to start again.") from None
        if state.format_version > FORMAT_VERSION:
            raise SeldkitError(f"{self.path}: written by a newer seldkit. Upgrade to continue it.")
        if changed := [key for key, value in state.identity.items() if identity.get(key) != value]:
            raise SeldkitError(
                f"{self.path}: belongs to an unfinished run that differs in {', '.join(changed)}. "
                "Repeat that run's command to continue it, choose another --out, or pass --overwrite."
            )
        return state

    def restore(self, system: nn.Module, optimisers: Sequence[Optimizer]) -> Weights:
        """Load the weights and the optimisers' moments, and return the best weights so far."""
        if not self.path.exists():
            return {}
        parts: dict[str, Weights] = {}
        for key, tensor in safetensors.torch.load(self.path.read_bytes()).items():
            part, _, name = key.rpartition("/")
            parts.setdefault(part, {})[name] = tensor
        system.load_state_dict(parts.pop("weights"))
        best = parts.pop("best", {})
        for index, optimiser in enumerate(optimisers):
            moments = {int(key.split("/")[1]): part for key, part in parts.items() if key.startswith(f"{index}/")}
            optimiser.load_state_dict({**optimiser.state_dict(), "state": moments})
        return best

    def write(self, state: RunState, system: nn.Module, optimisers: Sequence[Optimizer], best: Weights) -> None:
        parts = {"weights": system.state_dict(), "best": best}
        for index, optimiser in enumerate(optimisers):
            parts |= {f"{index}/{number}": moments for number, moments in optimiser.state_dict()["state"].items()}
        tensors = {f"{part}/{name}": t.cpu().contiguous() for part, named in parts.items() for name, t in named.items()}
        write_bytes(self.path, safetensors.torch.save(tensors, {"state": state.model_dump_json()}))
