"""What tracking needs to run a network, none of which imports torch unless there is a GPU."""

import shutil
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from importlib.util import find_spec
from os import process_cpu_count
from typing import TYPE_CHECKING, Any

from footfall.errors import FootfallError

if TYPE_CHECKING:
    import torch


def gpu(name: str | None) -> torch.device | None:
    """Return the CUDA device that `name` asks for, or None for the CPU."""
    automatic, has_torch = name in (None, "auto"), find_spec("torch")
    if name == "cpu" or (automatic and not (has_torch and shutil.which("nvidia-smi"))):
        return None
    if not has_torch:
        raise FootfallError(f'device {name!r} needs torch: run pip install ".[vision]" in footfall')
    from footfall.compute.device import choose_device

    return device if (device := choose_device(name)).type == "cuda" else None


def in_order[Item, Result](
    pool: Executor, work: Callable[[Item], Result], items: Iterable[Item], ahead: int | None = None
) -> Iterator[Result]:
    """Yield results in order, taking only a few items ahead, so that memory stays bounded."""
    running, ahead = deque[Future[Result]](), ahead or process_cpu_count() or 1
    for item in items:
        running.append(pool.submit(work, item))
        while running and (len(running) > ahead or running[0].done()):
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def openvino() -> Any:
    """Import the runtime without its converter, whose import reports to its maker's analytics."""
    converter = "openvino.tools.ovc"
    blocked = sys.modules.setdefault(converter, None) is None  # type: ignore[arg-type]
    try:
        import openvino
    finally:
        if blocked:
            del sys.modules[converter]
    return openvino
