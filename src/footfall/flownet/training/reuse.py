"""Keeping a trained model beside the results, so that the next run need not train."""

import logging
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

from footfall.errors import FileError, file_errors
from footfall.flownet.model.file import Model

logger = logging.getLogger(__name__)


def reuse_or_train(path: Path, digest: str, train: Callable[[Path], object]) -> None:
    """Leave at `path` a model trained on what `digest` names; `train` writes one if need be.

    Any other file that is there is kept under a numbered name.
    """
    with suppress(FileError):
        if Model.load(path).header.trained_on == digest:
            logger.info("Using %s, which was trained on this footage", path)
            return
    train(new := path.with_name(f".new-{path.name}"))
    model = Model.load(new)
    model.header.trained_on = digest
    with file_errors(path):
        if path.exists():
            spare = next(p for n in count(1) if not (p := path.with_stem(f"model-{n}")).exists())
            logger.info("The earlier model is now %s", path.rename(spare))
        model.save(path)
        new.unlink()
    logger.info("Kept the model in %s; give it as --model for other footage", path)
