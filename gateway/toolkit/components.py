"""How a part of the gateway says what it touches."""

from typing import dataclass_transform


@dataclass_transform(eq_default=False)
class Component:
    """Its fields are all that it is handed. It is no real dataclass, since making those would slow each start."""

    _fields = tuple[str, ...]()

    def __init_subclass__(cls) -> None:
        cls._fields += tuple(cls.__annotations__)

    def __init__(self, *parts: object) -> None:
        vars(self).update(zip(self._fields, parts, strict=True))
        self.__post_init__()

    def __post_init__(self) -> None:
        """For the state that it keeps besides."""
