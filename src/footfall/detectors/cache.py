"""The detector's boxes, kept by the content of the picture, so that none can go stale."""

import hashlib
import sqlite3

import numpy as np
from platformdirs import user_cache_path

from footfall.errors import file_errors


class BoxCache:
    """One detector's entries in an SQLite file, which holds digests and boxes and no pictures."""

    def __init__(self, detector: str) -> None:
        self._detector = detector
        self.path = user_cache_path("footfall") / "boxes-1.sqlite"
        with file_errors(self.path, sqlite3.Error, cause="cannot use this cache; delete it"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self.path, timeout=60, isolation_level=None)
            self._database.execute(
                "CREATE TABLE IF NOT EXISTS boxes (key BLOB PRIMARY KEY, rows BLOB)"
            )

    def key(self, picture: np.ndarray) -> bytes:
        """Return the SHA-256 of the detector's identity and a picture."""
        heading = f"{self._detector} {picture.shape}".encode()
        return hashlib.sha256(heading + picture.tobytes()).digest()

    def get(self, key: bytes) -> np.ndarray | None:
        """Return the (n, 5) rows kept under `key`, if any are."""
        found = self._database.execute("SELECT rows FROM boxes WHERE key = ?", (key,)).fetchone()
        return None if found is None else np.frombuffer(found[0], "<f4").reshape(-1, 5)

    def put(self, key: bytes, rows: np.ndarray) -> None:
        """Keep (n, 5) rows under `key`."""
        with file_errors(self.path, sqlite3.Error):
            self._database.execute(
                "REPLACE INTO boxes VALUES (?, ?)", (key, rows.astype("<f4").tobytes())
            )

    def close(self) -> None:
        """Close the file."""
        self._database.close()
