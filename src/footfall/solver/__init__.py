"""Exact min-cost flow for tracking. Arrays in, paths out; it knows nothing of people or files."""

from footfall.solver.grid import solve_grid
from footfall.solver.quadratic import Search, solve_quadratic
from footfall.solver.solution import Bounded, Certificate, Solution
from footfall.solver.sparse import solve

__all__ = ["Bounded", "Certificate", "Search", "Solution", "solve", "solve_grid", "solve_quadratic"]
