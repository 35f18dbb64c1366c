"""The processes of one run: several under `torchrun` or `accelerate launch`, and otherwise one."""

import atexit

import torch
from accelerate import Accelerator


class Team:
    """Each process learns from its share of every batch. The first one also keeps the clock, validates and writes."""

    def __init__(self, device: torch.device) -> None:
        self.accelerator = Accelerator(cpu=device.type == "cpu", mixed_precision="no", device_placement=False)
        self.size: int = self.accelerator.num_processes
        self.rank: int = self.accelerator.process_index
        self.device: torch.device = self.accelerator.device if self.size > 1 else device
        if self.size > 1:  # PyTorch may abort at exit if a group's threads still run.
            atexit.register(self.accelerator.state.destroy_process_group)

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def agreed(self, *values: float) -> list[float]:
        """The first process's values, so that all take the same turns and stop at the same step."""
        if self.size == 1:
            return list(values)
        shared = torch.tensor(values, dtype=torch.float64, device=self.device)
        torch.distributed.broadcast(shared, 0)
        return shared.tolist()

    def wait(self) -> None:
        self.agreed(0)
