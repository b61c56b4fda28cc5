"""Exact min-cost flow for tracking. Arrays in, paths out; it knows nothing of people or files."""

from footfall.solver.grid import solve_grid
from footfall.solver.solution import Certificate, Solution
from footfall.solver.sparse import solve

__all__ = ["Certificate", "Solution", "solve", "solve_grid"]
