"""How a part of the gateway says what it touches."""

from dataclasses import dataclass
from typing import dataclass_transform


@dataclass_transform(eq_default=False)
class Component:
    """Its fields are all that it is handed. It has no `repr`, which would print the settings with it."""

    def __init_subclass__(cls) -> None:
        dataclass(eq=False, repr=False)(cls)
