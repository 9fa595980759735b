"""How a repository's check stands for its files as they are now: for lists, digests and gates."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from bindings.builders import Builder, BuilderStore
from bindings.sessions import Session, SessionStore
from gateway.contracts.errors import PatchbayError
from gateway.projects.checks.queue import CheckQueue
from gateway.projects.checks.results import Result, Results, result_for
from gateway.projects.checks.trees import Tree, Trees
from gateway.projects.names import as_argument
from gateway.sessions.queue import TurnQueue
from gateway.state.tasks import together
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code

WAIT_FOR_THE_WORKSPACE = 20
CheckState = Literal["passed", "failed", "running", "waiting", "stale", "unknown", "not run"]
_LABELS: dict[CheckState, str] = {
    "passed": "✓ check passed",
    "failed": "✗ check failed",
    "running": "check running",
    "waiting": "check waiting to run",
    "stale": "check stale",
    "unknown": "check unknown",
    "not run": "check not run yet",
}
ReadTrees = Callable[[Sequence[str]], Awaitable[list[list[Tree]]]]
_CAVEATS = {"commit": ", with changes that are not committed", "push": ", but what is pushed differs"}


@dataclass(frozen=True)
class Standing:
    tree: Tree
    state: CheckState
    result: Result | None = None
    """For these very files."""

    @property
    def label(self) -> str:
        return _LABELS[self.state]


class Standings(Component):
    _sessions: SessionStore
    _builders: BuilderStore
    _turns: TurnQueue
    _trees: Trees
    _results: Results
    _queue: CheckQueue

    async def of_session(self, session: Session) -> list[Standing]:
        """One for each repository that has a check."""
        return await self._of_trees(session, await self._trees.of(session.folder))

    async def of_builders(
        self, builders: Sequence[Builder], read: ReadTrees | None = None
    ) -> dict[str, list[Standing]] | None:
        """By name. None if the workspace cannot be read."""
        if not (builders and await self._trees.commands()):
            return {}
        found = await together(*(self._sessions.get(builder.session) for builder in builders))
        sessions = {builder.name: session for builder, session in zip(builders, found, strict=True) if session}
        try:
            async with asyncio.timeout(WAIT_FOR_THE_WORKSPACE):
                trees = await (read or self._trees.of_each)([session.folder for session in sessions.values()])
        except (PatchbayError, TimeoutError):
            return None
        return dict(zip(sessions, await together(*map(self._of_trees, sessions.values(), trees)), strict=True))

    async def for_a_gate(self, *, project: str = "", builder: str = "") -> str:
        """A Markdown list, empty if no repository has a check. It changes only when a state does."""
        return "\n".join(f"- {line}" for line in await self.lines(project=project, builder=builder))

    async def lines(self, *, project: str = "", builder: str = "") -> list[str]:
        builders = [
            each for each in await self._builders.all() if each.name == builder or (project and each.project == project)
        ]
        if (standings := await self.of_builders(builders)) is None:
            return ["The checks are unknown, as the workspace cannot be read"]
        return [_gate_line(name, each) for name, repos in standings.items() for each in repos]

    async def of_files(self, repo: str, folder: str, snapshot: str) -> str:
        """The verdict for a git tree, such as a commit's. Empty if the repository has no check."""
        if not (tree := await self._trees.holding(repo, folder, snapshot)):
            return ""
        result = result_for(tree, await self._results.of(tree))
        return result.verdict if result and result.lasts else "unknown"

    async def _of_trees(self, session: Session, trees: list[Tree]) -> list[Standing]:
        return list(await together(*(self._of_tree(session, tree) for tree in trees)))

    async def _of_tree(self, session: Session, tree: Tree) -> Standing:
        # In this order, since a job is removed after its result is stored.
        jobs = await self._queue.jobs(session.key)
        result = result_for(tree, results := await self._results.of(tree))
        if any(job.concerns(session, tree, results) and not job.is_met_by(result) for job in jobs):
            waits = await together(self._turns.going(session), self._queue.is_in_line(session))
            return Standing(tree, "waiting" if any(waits) else "running")
        if not tree.snapshot or (result and not tree.is_whole):
            return Standing(tree, "unknown", result)
        return Standing(tree, result.verdict, result) if result else Standing(tree, "stale" if results else "not run")


def _gate_line(builder: str, standing: Standing) -> str:
    line, tree = f"{code(standing.tree.repo)} of {code(builder)}: {standing.label}", standing.tree
    if standing.state != "passed":
        return f"{line}. See {code(f'!check {as_argument(builder)}')}"
    return line + _CAVEATS.get(tree.lacks, "")
