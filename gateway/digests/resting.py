"""What git says of builders at rest. Every open dashboard and editor asks after each change, so it is kept a while."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from gateway.projects.checks.trees import Tree, Trees
from gateway.projects.pulls.branches import Branch, Branches
from gateway.toolkit.components import Component

KEEP_READINGS = 100
"""Limit (dashboard, seconds): How long Now can miss an edit by hand to a builder's files. `!needs` reads afresh."""
Stamps = Mapping[str, object]
"""For each builder, something that differs once its files may."""
T = TypeVar("T")


class RestingBuilders(Component):
    _trees: Trees
    _branches: Branches

    def __post_init__(self) -> None:
        self._kept_trees, self._kept_branches = _Readings(self._trees.of_each), _Readings(self._branches_of_each)

    async def trees(self, stamps: Stamps, folders: Sequence[str]) -> list[list[Tree]]:
        """`stamps` go by folder."""
        commands = await self._trees.commands()
        return await self._kept_trees.of({folder: (stamps[folder], commands) for folder in folders})

    async def branches(self, stamps: Stamps) -> list[Branch]:
        """`stamps` go by name."""
        return [branch for its in await self._kept_branches.of(stamps) for branch in its]

    async def _branches_of_each(self, names: Sequence[str]) -> list[list[Branch]]:
        branches = await self._branches.of(names)
        return [[branch for branch in branches if branch.builder == name] for name in names]


class _Reading(NamedTuple, Generic[T]):
    stamp: object
    at: float
    value: T


class _Readings(Generic[T]):
    def __init__(self, read: Callable[[Sequence[str]], Awaitable[list[T]]]) -> None:
        self._read, self._lock, self._kept = read, asyncio.Lock(), dict[str, _Reading[T]]()

    async def of(self, stamps: Stamps) -> list[T]:
        async with self._lock:  # so that those who ask together share one reading
            now = time.monotonic()
            kept = self._kept = {key: each for key, each in self._kept.items() if now - each.at < KEEP_READINGS}
            if due := [key for key, stamp in stamps.items() if key not in kept or kept[key].stamp != stamp]:
                for key, value in zip(due, await self._read(due), strict=True):
                    kept[key] = _Reading(stamps[key], now, value)
            return [kept[key].value for key in stamps]
