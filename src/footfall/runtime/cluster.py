"""Running the network on Dask's workers, which see the same files at the same paths."""

import logging
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache, partial

import dask.config
from distributed import Client, Future, KilledWorker
from distributed.utils import silence_logging_cmgr

from footfall.core.detections import Detections
from footfall.errors import FileError, FootfallError
from footfall.health.corrections import Corrections
from footfall.runtime.inference import InferenceRun, InferenceSpec, Work

logger = logging.getLogger(__name__)
_RETRIES = 2
"""Dask repeats the task of a dead worker by itself, but not one that raised, as on a lost mount."""
_AHEAD = 4
"""Chunks handed out for each worker thread. Results wait on the workers until their turn."""
_CONNECT_SECONDS = 20
_SERVERS = ("scheduler", "worker")


@contextmanager
def on_cluster(run: InferenceRun, scheduler: str | None, workers: int | None) -> Iterator[Work]:
    """Yield a stand-in for `run.chunks`, which connects when it is first needed."""
    with ExitStack() as stack:

        @cache
        def client() -> Client:
            stack.enter_context(silence_logging_cmgr(logging.CRITICAL))
            connected = stack.enter_context(_connected(scheduler, workers))
            connected.forward_logging("footfall", logging.WARNING)
            if not connected.nthreads():
                logger.warning("The scheduler has no workers yet; waiting for one")
            return connected

        yield partial(_chunks, run, client)


def _chunks(
    run: InferenceRun, connect: Callable[[], Client], corrections: Corrections, first: int
) -> Iterator[Detections]:
    """Yield the chunks from `first` on, in order. Dask does a lost worker's chunks again."""
    waiting, running = deque(range(first, run.count)), deque[Future]()
    try:
        client = connect()
        submit = partial(client.submit, _detect, run.spec, run.digest, corrections)
        while waiting or running:
            room = _AHEAD * max(sum(client.nthreads().values()), 1)
            while waiting and len(running) < room:
                number = waiting.popleft()
                running.append(submit(number, priority=-number, pure=False, retries=_RETRIES))
            yield running.popleft().result()
    except KilledWorker:
        raise FootfallError("workers keep dying on one chunk; is their memory short?") from None
    except (CancelledError, OSError) as error:
        raise FootfallError("lost the scheduler; the same command carries on") from error


@contextmanager
def _connected(scheduler: str | None, workers: int | None) -> Iterator[Client]:
    if scheduler is None:
        # Whoever can reach a scheduler can run code on it, so it has keys and stays on loopback.
        with dask.config.set({f"distributed.{part}.http.routes": [] for part in _SERVERS}):
            client = Client(
                n_workers=workers, threads_per_worker=1, host="127.0.0.1", protocol="tls://",
                security=True, dashboard_address=None, memory_limit=0, set_as_default=False,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.CRITICAL,
            )  # fmt: skip
    else:
        try:
            client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise FootfallError(f"cannot reach the scheduler {scheduler}: {error}") from None
    with client:
        yield client


def _detect(spec: InferenceSpec, digest: str, corrections: Corrections, number: int) -> Detections:
    (chunk,) = _opened(spec, digest).chunks(corrections, number, number + 1)
    return chunk


@lru_cache(1)
def _opened(spec: InferenceSpec, digest: str) -> InferenceRun:
    run = spec.open()
    if run.digest != digest:
        raise FileError(spec.scene, "a worker sees other files, or another version of footfall")
    return run
