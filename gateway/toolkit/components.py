"""How a part of the gateway says what it touches."""

from typing import dataclass_transform


@dataclass_transform(eq_default=False)
class Component:
    """Its fields are all that it is handed. It is no real dataclass, since making those would slow each start."""

    def __init__(self, *parts: object) -> None:
        vars(self).update(zip(type(self).__annotations__, parts, strict=True))
        self.__post_init__()

    def __post_init__(self) -> None:
        """For the state that it keeps besides."""
