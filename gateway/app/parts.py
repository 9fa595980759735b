"""Making the parts of a gateway. Each is made once, and is handed those that its constructor names and no others."""

from collections.abc import Callable, Hashable, Mapping
from functools import cache, partial
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

from gateway.toolkit.components import Component

T = TypeVar("T")
Given = Mapping[Any, object]
"""By type, what is not made of other parts."""


class Parts:
    """Only this layer holds it."""

    def __init__(self, given: Given, outer: "Parts | None" = None) -> None:

        self._given, self._made, self._outer = given, dict(given), outer

    def __getitem__(self, kind: type[T]) -> T:
        if self._outer and not self._is_made_here(kind):
            return self._outer[kind]
        if kind not in self._made:
            make, needs = _recipe(cast(Hashable, kind))
            self._made[kind] = make(*(self[each] for each in needs))
        return cast(T, self._made[kind])

    def within(self, given: Given) -> "Parts":
        """For one agent, channel or lease. The parts that use it are made afresh, and all others are shared."""
        return Parts(given, self)

    def _is_made_here(self, kind: Any) -> bool:
        """Whether it needs something that was given here, as `TurnLife` needs its lease and `History` does not."""
        is_outers = self._outer and kind in self._outer._made
        return kind in self._given or (not is_outers and any(map(self._is_made_here, _recipe(kind)[1])))


@cache
def _recipe(kind: Any) -> tuple[Callable[..., object], list[Any]]:
    """`Callable[[A, B], Part]` asks for a way to make such parts, whose last two arguments are the caller's."""
    if get_origin(kind) is Callable:
        later, part = get_args(kind)
        return partial(partial, part), _recipe(part)[1][: -len(later)]
    hints = get_type_hints(kind if issubclass(kind, Component) else kind.__init__)
    return kind, [hint for name, hint in hints.items() if name != "return"]
