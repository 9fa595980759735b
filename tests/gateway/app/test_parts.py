"""How parts are made, and what they are handed."""

import ast
from collections.abc import Callable
from pathlib import Path

from gateway.app.parts import Parts
from gateway.toolkit.components import Component


class Clock:
    def __init__(self) -> None:
        self.ticks = 0


class Term:
    pass


class Counter(Component):
    clock: Clock


class Leader(Component):
    counter: Counter
    term: Term


class Watch(Component):
    leader: Leader
    name: str


class Watchmaker(Component):
    new_watch: Callable[[str], Watch]


def test_each_part_is_made_once():
    parts = Parts({})
    assert parts[Counter] is parts[Counter]
    assert parts[Counter].clock is parts[Clock]


def test_what_uses_a_term_is_made_afresh_for_each_and_the_rest_is_shared_whoever_asks_first():
    parts = Parts({})
    first, second = (parts.within({Term: Term()})[Leader] for _ in range(2))
    assert first.term is not second.term
    assert first.counter is second.counter is parts[Counter]


def test_a_part_can_ask_for_a_way_to_make_others():
    during = Parts({}).within({Term: Term()})
    one, two = map(during[Watchmaker].new_watch, ("one", "two"))
    assert (one.name, two.name) == ("one", "two")
    assert one.leader is two.leader is during[Leader]


def test_no_part_is_handed_all_of_them():
    gateway = Path(__file__).parents[3] / "gateway"
    holders = {
        path.name
        for path in gateway.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module == "gateway.app.parts"
    }
    assert holders == {"assembly.py", "server.py"}
