"""Training's place, kept on disk so that an interrupted run can carry on."""

import logging
from dataclasses import dataclass
from pathlib import Path

from torch import nn
from torch.optim import Optimizer

from footfall.errors import FileError
from footfall.flownet.model.file import read_tensors, write_tensors

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    job: str
    """A digest of all that decides the result, so that other work is never resumed."""
    network: nn.Module
    optimiser: Optimizer

    def save(self, step: int) -> None:
        tensors = {f"network/{name}": value for name, value in self.network.state_dict().items()}
        for number, state in self.optimiser.state_dict()["state"].items():
            tensors |= {f"{number}/{name}": value for name, value in state.items()}
        write_tensors(self.path, tensors, {"job": self.job, "step": str(step)})

    def restore(self) -> int:
        """Load this job's saved state, if there is one, and return the steps already done."""
        try:
            tensors, notes = read_tensors(self.path)
        except FileError:
            return 0
        if notes.get("job") != self.job:
            logger.warning("%s: is from other settings or data; starting afresh", self.path)
            return 0
        groups: dict[str, dict] = {}
        for key, value in tensors.items():
            group, name = key.split("/")
            groups.setdefault(group, {})[name] = value
        self.network.load_state_dict(groups.pop("network"))
        parameters = [p for group in self.optimiser.param_groups for p in group["params"]]
        for number, state in groups.items():
            parameter = parameters[int(number)]
            for name, value in state.items():
                # A fused optimiser needs its moments laid out in memory as their weights are.
                if value.shape == parameter.shape:
                    state[name] = parameter.detach().clone().copy_(value)
        states = {int(number): state for number, state in groups.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": states})
        logger.info("Resuming from step %s", notes["step"])
        return int(notes["step"])
