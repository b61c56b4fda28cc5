"""Results for people to look at."""

from footfall.report.page import render_report

__all__ = ["render_report"]
