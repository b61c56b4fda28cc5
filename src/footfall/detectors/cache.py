"""The detector's boxes, kept by the content of the picture, so that none can go stale."""

import hashlib
import logging
import sqlite3

import numpy as np
from platformdirs import user_cache_path

from footfall.errors import file_errors

logger = logging.getLogger(__name__)
_CREATE = "CREATE TABLE IF NOT EXISTS boxes (key BLOB PRIMARY KEY, rows BLOB)"


class BoxCache:
    """One detector's entries in an SQLite file, which holds digests and boxes and no pictures.

    Nothing is kept for a detector that has no identity.
    """

    def __init__(self, detector: str | None) -> None:
        self._detector = detector
        self.path = user_cache_path("footfall") / "boxes-1.sqlite"
        with file_errors(self.path, sqlite3.Error):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self.path, timeout=60, isolation_level=None)
        self._execute(_CREATE)

    def key(self, picture: np.ndarray) -> bytes:
        """Return the SHA-256 of the detector's identity and a picture."""
        heading = f"{self._detector} {picture.shape}".encode()
        return hashlib.sha256(heading + picture.tobytes()).digest()

    def get(self, key: bytes) -> np.ndarray | None:
        """Return the (n, 5) rows kept under `key`, if any are."""
        found = self._execute("SELECT rows FROM boxes WHERE key = ? AND length(rows) % 20 = 0", key)
        return None if found is None else np.frombuffer(found[0], "<f4").reshape(-1, 5)

    def put(self, key: bytes, rows: np.ndarray) -> None:
        """Keep (n, 5) rows under `key`."""
        self._execute("REPLACE INTO boxes VALUES (?, ?)", key, rows.astype("<f4").tobytes())

    def close(self) -> None:
        """Close the file."""
        self._database.close()

    def _execute(self, statement: str, *values: bytes) -> tuple | None:
        if self._detector is None:
            return None
        with file_errors(self.path, sqlite3.Error):
            try:
                return self._database.execute(statement, values).fetchone()
            except sqlite3.OperationalError:  # A full disk or a lock, which is no damage.
                raise
            except sqlite3.DatabaseError:
                logger.warning("%s: is damaged; starting it afresh", self.path)
            self._database.close()
            self.path.unlink(missing_ok=True)
            self._database = sqlite3.connect(self.path, timeout=60, isolation_level=None)
            self._database.execute(_CREATE)
            return self._database.execute(statement, values).fetchone()
