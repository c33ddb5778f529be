"""What the user asked for."""

import math
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from .schema import Text

LONGEST_QUESTION = 20_000  # characters
LARGE_TREE = 1000  # searches; more than this is not started by accident


class Brief(BaseModel, extra="forbid", validate_assignment=True):
    version: Literal[1] = 1  # of the journal's format, since a brief is its first line
    question: Text = Field(default="", min_length=1, max_length=LONGEST_QUESTION)
    details: Text = ""  # such as the answers to the clarifying questions
    breadth: int = Field(default=4, ge=1, le=20)
    depth: int = Field(default=2, ge=1, le=6)
    mode: str = Field(default="report", pattern="^(report|answer)$")
    use: list[str] = []
    # These hold for one invocation, so the journal leaves them out.
    max_seconds: float | None = Field(default=None, gt=0, exclude=True)
    max_tokens: int | None = Field(default=None, gt=0, exclude=True)
    from_journal: Path | None = Field(default=None, exclude=True)


def tree_size(breadth: int, depth: int) -> int:
    """The searches in a full tree, for one source."""
    if depth == 0:
        return 0
    return breadth * (1 + tree_size(math.ceil(breadth / 2), depth - 1))
