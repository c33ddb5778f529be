"""What the reader's process says about a file."""

from pydantic import BaseModel


class Chunk(BaseModel):
    terms: str  # with spaces between
    is_index: bool


class Section(BaseModel):
    """A page of a PDF. Any other file is one section, unless it is very long."""

    number: int
    text: str
    chunks: list[Chunk]


class Ending(BaseModel, extra="forbid"):
    fault: str = ""  # why the file, or some of it, could not be read
    is_report: bool = False
