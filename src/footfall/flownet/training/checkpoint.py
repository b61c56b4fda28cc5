"""Training's state, kept on disk so that an interrupted run can carry on."""

import io
import logging
import pickle
from dataclasses import dataclass
from pathlib import Path

import torch

from footfall.flownet.model.in_torch import TorchOps
from footfall.flownet.training.mining import HardNegatives
from footfall.io.files import atomic_write

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoint:
    """The file for one training job's network, optimiser and gradient scaler."""

    path: Path
    job: str
    """A digest of all that decides the result, so that other work is never resumed."""
    parts: tuple[TorchOps | HardNegatives | torch.optim.Optimizer | torch.GradScaler, ...]

    def save(self, step: int) -> None:
        """Keep the state after `step` steps."""
        state = {"job": self.job, "step": step, "parts": [part.state_dict() for part in self.parts]}
        torch.save(state, content := io.BytesIO())  # Its own writer does not name a full disk.
        with atomic_write(self.path) as scratch:
            scratch.write_bytes(content.getbuffer())

    def restore(self) -> int:
        """Load this job's saved state, if there is one, and return the steps already done."""
        try:
            state = torch.load(self.path, "cpu", weights_only=True, mmap=False)
        except OSError, EOFError, RuntimeError, pickle.UnpicklingError:
            return 0
        if state.get("job") != self.job:
            logger.warning("%s: is from other settings or data; starting afresh", self.path)
            return 0
        for part, saved in zip(self.parts, state["parts"], strict=True):
            part.load_state_dict(saved)
        logger.info("Resuming from step %s", state["step"])
        return state["step"]
