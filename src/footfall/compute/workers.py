"""Using every core. The layers are too small to split well, so whole samples run side by side."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import torch

from footfall.compute.runtime import in_order
from footfall.core.memory import reuse_freed_memory


class Workers:
    """At most `most` threads, which share out torch's own."""

    def __init__(self, device: torch.device, most: int = 8) -> None:
        reuse_freed_memory()
        self._threads = torch.get_num_threads()
        self._count = min(self._threads, most) if device.type == "cpu" else 1
        share = max(self._threads // self._count, 1)
        self._pool = ThreadPoolExecutor(self._count, "footfall", self._start, (share,))

    @staticmethod
    def _start(threads: int) -> None:
        torch.get_num_threads()  # A thread's first call resets its count, so it must come first.
        torch.set_num_threads(threads)
        # Sigmoids of empty floor are full of denormals, which are slow.
        torch.set_flush_denormal(True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        torch.set_num_threads(self._threads)

    def map[Item, Result](
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """As `in_order`."""
        return in_order(self._pool, work, items, self._count)
