"""The repositories in a folder that have a check, and their files as they are now."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from bindings.ids import derive_id
from gateway.contracts.errors import Refused
from gateway.projects.changes.snapshots import snapshot_of
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.ready.repos import Repos, RepoStore
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker


@dataclass(frozen=True)
class Tree:
    repo: str
    part: str
    """Its path from the session's folder."""
    folder: str
    command: str
    shown: str
    """The command, masked, so that it can be shortened."""
    others: tuple[str, ...]
    """The parts beside and inside it."""
    snapshot: str = ""
    """The id of its snapshot's tree. Empty if git cannot read it."""
    unseen: str = ""
    """A digest of what no snapshot holds, such as the files of submodules."""
    extent: str = ""
    lacks: str = ""
    """`commit` if these are not the files of HEAD, and `push` if the branch was pushed with others."""

    @property
    def id(self) -> str:
        """What a result belongs to."""
        return derive_id(self.snapshot, self.unseen, self.command)

    @property
    def is_whole(self) -> bool:
        return self.extent == "whole"

    def holds_any(self, paths: Iterable[str]) -> bool:
        """A path is whole, or starts at the session's folder."""
        for path in paths:
            if path.startswith(f"{self.folder}/"):
                path = f"{self.part}/{path.removeprefix(f'{self.folder}/')}".removeprefix("./")
            if self.part == ".":
                if not f"{path}/".startswith(("/", "../", *(f"{other}/" for other in self.others))):
                    return True
            elif f"{path}/".startswith(f"{self.part}/"):
                return True
        return False


@dataclass(frozen=True)
class Movement:
    paths: tuple[str, ...] = ()
    """The first few."""
    only_adds: bool = False


class Trees(Component):
    _mask: Masker
    _orchestrator: Orchestrator
    _repos: RepoStore

    async def commands(self) -> dict[str, str]:
        return (await self._repos.read()).having("check")

    async def of(self, folder: str) -> list[Tree]:
        return (await self.of_each([folder]))[0]

    async def of_each(self, folders: Sequence[str]) -> list[list[Tree]]:
        """The workspace is left alone while no repository has a check."""
        if not folders:
            return []
        names = "\n".join((repos := await self._repos.read()).having("check"))
        rows = await self._orchestrator.rows("trees", *snapshot_of(""), names, *folders) if names else []
        return [_trees([row[1:] for row in rows if row[0] == str(n)], repos, self._mask) for n in range(len(folders))]

    async def holding(self, repo: str, folder: str, snapshot: str) -> Tree | None:
        """That folder as it would be with exactly those files. None if the repository has no check."""
        command = (await self._repos.get(repo)).check
        return Tree(repo, ".", folder, command, self._mask(command), (), snapshot) if command.strip() else None

    async def movement(self, old: Tree, new: Tree) -> Movement:
        with suppress(Refused):
            rows = await self._orchestrator.rows("moved", *snapshot_of(old.folder), old.snapshot, new.snapshot)
            only_adds = old.unseen == new.unseen and all(how == "A" for how, _ in rows)
            return Movement(tuple(path for _, path in rows), only_adds)
        return Movement()


def _trees(rows: list[list[str]], repos: Repos, mask: Masker) -> list[Tree]:
    parts = [row[0] for row in rows]
    return [
        Tree(repo, part, folder, command, mask(command), tuple(each for each in parts if each != part), *files)
        for part, folder, repo, *files in (row for row in rows if row[2:])
        if (command := repos.of(repo).check).strip()
    ]
