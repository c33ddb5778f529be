"""Replies as typed objects: strict in what is asked for, lenient in what is taken."""

import json
from typing import Annotated, Any, TypeVar, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ValidationError,
    model_validator,
)

from ..failures import Failure
from .text import printable

LONGEST_TITLE = 300


def as_text(value: object) -> str:
    return "" if value is None else printable(str(value)).strip()


def as_title(text: str) -> str:
    # Cutting a long one could leave half of a secret, which no mask would then see.
    return text if 0 < len(text) <= LONGEST_TITLE else "Untitled"


Text = Annotated[str, BeforeValidator(as_text)]
Title = Annotated[Text, AfterValidator(as_title)]


def make_strict(schema: dict[str, Any]) -> None:
    """Strict servers want a closed schema, with all fields required, no defaults."""
    schema["additionalProperties"] = False
    schema["required"] = list(schema["properties"])
    schema.pop("description", None)  # the class's docstring, which is not for the model
    for field in schema["properties"].values():
        field.pop("default", None)
        field.pop("title", None)


class Reply(BaseModel, json_schema_extra=make_strict):
    @model_validator(mode="before")
    @classmethod
    def forgive_slips(cls, value: Any) -> Any:
        """A bare value is the first field, and one object a list of it."""
        if not isinstance(value, dict):
            first_field = next(iter(cls.model_fields))
            value = {first_field: value}
        fields = {}
        for name, field in cls.model_fields.items():
            item = value.get(name)
            if get_origin(field.annotation) is list and not isinstance(item, list):
                item = [item] if item and isinstance(item, dict) else None  # or "none"
            if item is not None:
                fields[name] = item
        return fields


Shape = TypeVar("Shape", bound=Reply)


def parse_reply(text: str, shape: type[Shape]) -> Shape:
    """The last JSON object in the text that has the right shape."""
    for value in reversed(json_objects(text)):
        if value.keys() & shape.model_fields.keys():
            try:
                return shape.model_validate(value)
            except ValidationError:
                continue
    raise Failure("the reply was not the JSON that was asked for")


def json_objects(text: str) -> list[dict[str, Any]]:
    decoder = json.JSONDecoder(strict=False)  # models put line breaks in strings
    found = []
    start = text.find("{")
    while start >= 0:
        try:
            value, end = decoder.raw_decode(text, start)
            found.append(value)
        except (ValueError, RecursionError):
            end = start + 1
        start = text.find("{", end)
    return found


def explain(error: Exception) -> str:
    """One line. Of pydantic's errors the first, without the value: it may be a key."""
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    field = ".".join(str(part) for part in first["loc"])
    return f"{field}: {first['msg']}" if field else first["msg"]
