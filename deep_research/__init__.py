"""A small research agent: `await deep_research("a question")` returns a cited report.

To learn how it works, start at research.py.
"""

from .api import complete, deep_research, prepare
from .failures import Failure
from .shapes import Learning, Page, Report
from .support.brief import Brief
from .support.run import Run

__all__ = [
    "Brief",
    "Failure",
    "Learning",
    "Page",
    "Report",
    "Run",
    "complete",
    "deep_research",
    "prepare",
]
