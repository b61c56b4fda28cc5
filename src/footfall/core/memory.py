"""Sparing page faults, which can cost more than the work done in the pages."""

import numpy as np


def reuse_freed_memory() -> None:
    """Once glibc has freed a block this large, it reuses smaller ones.

    Until then it hands each temporary array back to the system.
    """
    np.empty(31 << 20, np.uint8)
