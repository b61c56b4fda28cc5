"""Simulated people and cameras, for the demo and the tests."""

from footfall.simulation.site import SIGNATURE, simulate

__all__ = ["SIGNATURE", "simulate"]
