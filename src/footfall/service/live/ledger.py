"""Writing the store. What a full disk refuses is held in memory, and written when there is room."""

import logging
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from copy import copy
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from footfall.core.tracks import Tracks
from footfall.errors import FileError, file_errors
from footfall.io import store
from footfall.io.store import LOST, TRACKS, Batch, Event, Store
from footfall.io.track_chunks import packed

logger = logging.getLogger(__name__)
_CHUNK_SECONDS = 10.0
MOST_UNSAVED_EVENTS, MOST_UNSAVED_BYTES = 200_000, 32_000_000
_EXPIRED_AT_ONCE = 1000
"""Chunks, so that a first start after a long stop does not hold up the counting."""
_SETTINGS = """
    PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;
    PRAGMA journal_size_limit = 8000000; PRAGMA temp_store = MEMORY
"""


class Ledger:
    """The one writer of a folder's store. Any thread may read, and may `note`."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / store.STORE_NAME
        self.fault: str | None = None
        """Why the store cannot be written, while that lasts."""
        self._batch, self._lock, self._stack = Batch(), threading.Lock(), ExitStack()
        self._chunks: dict[int, tuple[float, float, float, int, bytes]] = {}
        self._open, self._unsaved_bytes, self._changed = list[Tracks](), 0, False

    def __enter__(self) -> Self:
        with ExitStack() as stack, file_errors(self.path, sqlite3.Error, cause="cannot be used"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(self.path.with_suffix(".lock"), timeout=0))
            except Timeout:
                raise FileError(self.path.parent, "another footfall serve is using it") from None
            connection = sqlite3.connect(self.path, timeout=1, autocommit=True)
            self._connection = stack.enter_context(closing(connection))
            if not (new := not connection.execute("SELECT * FROM sqlite_schema").fetchall()):
                store.check_version(self.path, connection)
            connection.executescript(_SETTINGS)
            # The log's files stay after a stop, as a reader who may not write cannot make them.
            connection.setconfig(sqlite3.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE)
            if new:
                with self._transaction():
                    for statement in store.SCHEMA:
                        connection.execute(statement)
                    Batch({"began": int(time.time()), "id": secrets.token_hex(4)}).write(connection)
            self.meta = Store(self.path, connection).meta
            self.last_id, self._chunk = (
                connection.execute(f"SELECT coalesce(max(id), 0) FROM {table}").fetchone()[0]
                for table in ("events", "tracks")
            )
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._stack:
            if not self.commit():
                logger.error("%s: %d events could not be saved", self.path, self.unsaved)
            with suppress(sqlite3.OperationalError):
                self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @property
    def unsaved(self) -> int:
        """The number of events that are only in memory."""
        return len(self._batch.events)

    @property
    def size(self) -> int:
        """The bytes that the store takes on disk."""
        files = self.path.parent.glob(f"{self.path.name}*")
        return sum(file.stat().st_size for file in files)

    @contextmanager
    def reading(self) -> Iterator[Store]:
        """Yield the store with all that it has been given, be it saved or not."""
        with ExitStack() as stack:
            with self._lock:
                batch = Batch(*map(copy, vars(self._batch).values()))
                opened = stack.enter_context(store.open_store(self.path, batch))
            yield opened

    def note(self, **values: Any) -> None:
        """Keep some values that JSON can hold. They are in `meta` when the store is next opened."""
        with self._lock:
            self._note(values)

    def record(self, events: list[Event], **values: Any) -> list[Event]:
        """Give events their ids, and keep them together with some values."""
        numbered, last = [], self.last_id
        for event in events:
            # From the clock, so that none is used again even if a full disk has lost its event.
            last = max(last + 1, time.time_ns() // 1_000_000)
            numbered.append(event._replace(id=last))
        with self._lock:
            self._note(values)
            self._batch.events += numbered
            self.last_id = last
            if self.unsaved > MOST_UNSAVED_EVENTS:
                self._forget_half()
        return numbered

    def extend(
        self, subject: tuple[str, str], start: float, end: float, state: str = "", detail: str = ""
    ) -> None:
        """Keep a stretch, in place of any that has the same subject, state and start."""
        with self._lock:
            self._batch.stretches[*subject, state, start] = end, detail

    def add_rows(self, rows: Tracks, step: float) -> bool:
        """Keep rows whose times are Unix seconds, and say whether there was room for them."""
        if self._unsaved_bytes > MOST_UNSAVED_BYTES:
            return False
        if len(rows):
            if self._open and not 0 < rows.time[0] - self._open[0].time[0] < _CHUNK_SECONDS:
                self.end_chunk()
            self._chunk += not self._open
            self._open.append(rows)
            self._step, self._changed = step, True
        return True

    def end_chunk(self) -> None:
        """Let the next rows begin a chunk of their own."""
        self._pack()
        self._open = []

    def commit(self) -> bool:
        """Write all that is unsaved, so that it outlasts a power cut. Say whether that worked."""
        self._pack()
        chunks = [(number, *chunk) for number, chunk in self._chunks.items()]
        try:
            with self._lock:
                with self._transaction():
                    self._batch.write(self._connection)
                    self._connection.executemany("REPLACE INTO tracks VALUES (?,?,?,?,?,?)", chunks)
                self._batch, self._chunks, self._unsaved_bytes = Batch(), {}, 0
        except sqlite3.OperationalError as error:
            if self.fault is None:
                logger.error("%s cannot be written (%s); counting goes on", self.path, error)
            self.fault = str(error)
            return False
        if self.fault is not None:
            logger.warning("%s is being written again, and has caught up", self.path)
        self.fault = None
        return True

    def expire(self, before: float) -> None:
        """Delete the tracks that end before a Unix time."""
        ask = self._connection.execute
        # A longer time to keep them brings none back.
        self.note(expired=max(before, min(self.meta.get("expired", before), time.time())))
        oldest = f"SELECT id FROM tracks WHERE end < ? ORDER BY end LIMIT {_EXPIRED_AT_ONCE}"
        with suppress(sqlite3.OperationalError), self._transaction():  # `commit` says so.
            Batch({"expired": self.meta["expired"]}).write(self._connection)
            ask(f"DELETE FROM tracks WHERE id IN ({oldest})", (before,))
            ask("DELETE FROM stretches WHERE kind = ? AND end < ?", (TRACKS[0], before))

    def _note(self, values: dict[str, Any]) -> None:
        self._batch.meta |= {k: value for k, value in values.items() if self.meta.get(k) != value}
        self.meta = self.meta | values

    def _pack(self) -> None:
        if self._changed:
            rows, self._changed = Tracks.joined(self._open), False
            start, end = rows.time.min(), rows.time.max()
            chunk = packed(rows, start, self._step)
            self._unsaved_bytes += len(chunk) - len(self._chunks.get(self._chunk, [b""])[-1])
            self._chunks[self._chunk] = start, end, self._step, len(rows), chunk

    def _forget_half(self) -> None:
        """Make room in memory. The totals stay, and the time that is forgotten has no data."""
        events, half = self._batch.events, self.unsaved // 2
        times = [event.time for event in events[:half] if event.event != "enter"] or [0.0]
        self._batch.stretches[*LOST, "", min(times)] = max(times) + 1, ""
        logger.error("%s: the oldest %d unsaved events are let go", self.path, half)
        del events[:half]

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._connection.execute("BEGIN IMMEDIATE")
        try:
            yield
            self._connection.execute("COMMIT")
        finally:
            if self._connection.in_transaction:
                self._connection.execute("ROLLBACK")
