"""Annotations that give each setting its unit, and say where its value came from."""

from typing import Annotated

type Derived[T] = Annotated[T, "derived"]
"""It follows from geometry, from statistics or from a documented limit."""
type Fitted[T] = Annotated[T, "fitted"]
"""It was chosen by its score on development data."""
type Guessed[T] = Annotated[T, "guessed"]
"""It was set by judgement."""

type Metres = Annotated[float, "m"]
type Seconds = Annotated[float, "s"]
type Hertz = Annotated[float, "1/s"]
type Speed = Annotated[float, "m/s"]
type Nats = Annotated[float, "nats"]
"""A log likelihood or log odds, to base e."""
type Ratio = Annotated[float, "ratio"]
type ChiSquared = Annotated[float, "squared Mahalanobis distance"]
type Count = Annotated[int, "count"]
