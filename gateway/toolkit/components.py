"""How a part of the gateway says what it touches."""

from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False)
def component(part: type[T]) -> type[T]:
    """Its fields are all that it is handed. It has no `repr`, which would print the settings with it."""
    return dataclass(eq=False, repr=False)(part)
