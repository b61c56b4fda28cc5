"""Settings of fusion."""

from typing import NamedTuple


class FusionConfig(NamedTuple):
    """How boxes from several views become people on the floor."""
