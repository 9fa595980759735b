"""Which builders' work is bound for the same branch of the same repository."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from bindings.ids import derive_id


class Head(NamedTuple):
    checkout: str
    """Its path from `.builders/`."""
    commit: str


@dataclass
class Scene:
    repo: str
    base: str
    tips: list[str] = field(default_factory=list)
    """Where the base stands, as the repository and each clone know it."""
    heads: dict[str, Head] = field(default_factory=dict)
    """By builder."""
    idle: set[str] = field(default_factory=set)
    """The builders that have no commit of their own."""

    @property
    def key(self) -> str:
        return derive_id(self.repo, self.base)

    @property
    def version(self) -> str:
        return derive_id(*self.tips, *(f"{name} {head.commit}" for name, head in self.heads.items()))

    def arguments(self, builders: Iterable[str]) -> list[str]:
        return [part for builder in builders for part in self.heads[builder]]


def scenes_in(rows: Iterable[list[str]]) -> list[Scene]:
    scenes: dict[tuple[str, str], Scene] = {}
    for builder, folder, repo, base, commit, own_commits, tips in rows:
        scene = scenes.setdefault((repo, base), Scene(repo, base))
        if int(own_commits):
            scene.heads.setdefault(builder, Head(f"{builder}/{folder}", commit))
            scene.tips = list(dict.fromkeys([*scene.tips, *tips.split()]))
        else:
            scene.idle.add(builder)
    return list(scenes.values())
