"""Small models loop in open lists and paraphrase their quotes.

So llama.cpp is given a grammar, in the form of a schema, under which they cannot.
"""

import re
from typing import Any

from ...ranking import bm25
from ...shapes import Query
from ...support.text import SENTENCE_BREAK

PAGE_TEXT = re.compile(
    r"<page>.*?\n\n(.*?)</page>", re.DOTALL
)  # below title and address
QUOTE_BYTES = range(40, 600)
Request = dict[str, Any]


def constrain(request: Request) -> None:
    quotes = sentences(request["messages"][-1]["content"])
    for name, field in fields(request):
        if name == "quote" and quotes:
            field["enum"] = quotes
        elif field.get("type") == "string":
            field["maxLength"] = 1500
        elif field.get("type") == "array":
            field["maxItems"] = 8 if name == "learnings" else 20
            if field["items"].get("type") == "string":
                field["items"]["maxLength"] = 100


def constrain_tiny(request: Request, question: str) -> None:
    """The 360M model needs far more help, on top of `constrain()`."""
    message = request["messages"][-1]
    # By the end of a prompt it has forgotten the start.
    message["content"] += f"\nThe question: {question}"
    request["seed"] = 0
    labels = re.findall(r"(?m)^\[L\d+\]", message["content"])
    if labels and "response_format" not in request:  # it would neither cite nor stop
        cited = [rf'[A-Z] [^\n\[.]{{30,200}} " {label}. "' for label in labels[:6]]
        request["grammar"] = f"root ::= {' '.join(cited)}"

    for name, field in fields(request):
        if name == "language":
            field["enum"] = ["en"]
        elif "enum" in field:  # it chooses badly, so offer only the best sentence
            scores = bm25(field["enum"], Query(query=question))
            field["enum"] = [field["enum"][scores.index(max(scores))]]
        elif "maxLength" in field:
            field["maxLength"] = 200
        elif "maxItems" in field:  # it gives as few as it may
            field["minItems"] = {"queries": 3, "learnings": 1}.get(name, 0)
            field["maxItems"] = 3


def fields(request: Request) -> list[tuple[str, dict[str, Any]]]:
    """Those of the request's schema, and of the shapes inside it."""
    if "response_format" not in request:
        return []
    schema = request["response_format"]["json_schema"]["schema"]
    shapes = [schema, *schema.get("$defs", {}).values()]
    return [field for shape in shapes for field in shape["properties"].items()]


def sentences(prompt: str) -> list[str]:
    """Those on the pages of a reading."""
    text = "\n\n".join(PAGE_TEXT.findall(prompt))
    found = {" ".join(piece.split()) for piece in SENTENCE_BREAK.split(text)}
    return sorted(it for it in found if len(it.encode()) in QUOTE_BYTES)
