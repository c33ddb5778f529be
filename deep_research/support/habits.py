"""What a run learns about a model's server.

A change is first tried by the one call that met the fault. The run keeps it only if
it cured that fault, and, unless the server named the fault, cured it twice.
"""

from dataclasses import dataclass, field, replace
from typing import Any


@dataclass
class Habits:
    takes_schema: bool = True
    output_cap: int | None = None  # tokens to ask for; None leaves it to the server
    window: int | None = None  # tokens, if that is less than CONTEXT_SIZE
    cured_once: set[str] = field(default_factory=set)


@dataclass
class Trial:
    """The changes that one call is trying."""

    changes: dict[str, Any] = field(default_factory=dict)
    certain: set[str] = field(default_factory=set)
    longest_cut_reply: int = 0  # tokens

    def change(self, habit: str, value: object, certain: bool) -> None:
        self.changes[habit] = value
        if certain:
            self.certain.add(habit)

    def on(self, habits: Habits) -> Habits:
        return replace(habits, **self.changes)

    def succeeded(self, habits: Habits) -> None:
        for habit, value in self.changes.items():
            if habit in self.certain or habit in habits.cured_once:
                setattr(habits, habit, value)
        habits.cured_once.update(self.changes)
        self.changes = {}
