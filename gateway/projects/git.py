"""The typed calls behind builders: what is in the workspace, and what git and the Taskfile do there."""

import asyncio
import base64
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from bindings.records import Value
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Projects
from gateway.projects.names import as_argument
from gateway.projects.orchestrator import Orchestrator, ScriptFailed
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import nearest

V = TypeVar("V", bound=Value)

FETCH_TIME = 120
"""Limit (projects, seconds): The fetch before a builder starts. After that it starts from what was last fetched."""
_HARMLESS = re.compile(r"[\w./,=:+@-]*", re.ASCII)


@dataclass
class Survey:
    sources: list[str] = field(default_factory=list)
    """The repositories under `repos/`, and `workspace-root` if that is one."""
    builders: dict[str, list[str]] = field(default_factory=dict)
    """Each whole builder's repositories."""
    unfinished: list[str] = field(default_factory=list)
    """Each builder, or `BUILDER/REPOSITORY`, whose making was cut off. The next attempt deletes it first."""
    tasks: set[str] = field(default_factory=set)
    task_problem: str = ""

    def unfinished_in(self, builder: str) -> str:
        return next((each for each in self.unfinished if each.partition("/")[0] == builder), "")

    def uses_tasks(self) -> bool:
        if self.task_problem:
            raise Refused(
                f"The Taskfile cannot be run: {code(self.task_problem, 300)}. "
                "Mend it, or install go-task where the agent runs."
            )
        return self.tasks >= {"builder:init", "builder:cleanup"}


class RepoState(Value):
    builder: str
    repo: str
    branch: str
    uncommitted: int
    ahead: int
    behind: int
    readable: bool = True
    commit: str = ""


class Push(Value):
    repo: str
    branch: str
    result: str
    uncommitted: int
    said: str


class Loss(Value):
    kind: str
    """`file`, `commits` or `unreadable`."""
    repo: str
    what: str

    @property
    def path(self) -> str:
        return f"{self.repo}/{self.what}".removeprefix("./")


@dataclass
class Removal:
    """What becomes of all that git does not hold. With any loss, nothing is removed."""

    losses: list[Loss]
    kept: list[str]
    rebuilt: list[str]
    place: str = ""
    """Where files were set aside, if any were."""


class Origin(Value):
    """What a new worktree stands on."""

    repo: str
    branch: str
    base: str
    base_commit: str
    ahead: int
    behind: int
    is_default: bool


class OtherWork(Value):
    """A branch for the same builder or project, with commits that the worktree lacks."""

    repo: str
    branch: str
    commits: int


class Git:
    def __init__(self, orchestrator: Orchestrator, settings: Projects) -> None:
        self._orchestrator, self._settings = orchestrator, settings

    async def survey(self) -> Survey:
        survey = Survey()
        for row in await self._orchestrator.rows("survey"):
            match row:
                case ["source", name]:
                    survey.sources.append(name)
                case ["builder", name, unfinished] if unfinished == name:
                    survey.unfinished.append(name)
                case ["builder", name, unfinished]:
                    survey.builders[name] = []
                    survey.unfinished += filter(None, [unfinished])
                case ["repo", name, repo] if name in survey.builders and f"{name}/{repo}" not in survey.unfinished:
                    survey.builders[name].append(repo)
                case ["task", name]:
                    survey.tasks.add(name)
                case ["task-problem", cause]:
                    survey.task_problem = cause
        return survey

    async def states(self, builders: Iterable[str]) -> list[RepoState]:
        return _read(RepoState, await self._orchestrator.rows("states", *builders))

    async def fetch(self, repos: Iterable[str], bases: Mapping[str, str] | None = None) -> dict[str, str]:
        """The cause, for each that could not be fetched."""

        async def one(repo: str) -> tuple[str, str]:
            lane, seconds = f"fetch {repo}", min(FETCH_TIME, self._settings.time_limit)
            async with self._orchestrator.one_at_a_time(lane):
                try:
                    await self._orchestrator.run("fetch", repo, (bases or {}).get(repo, ""), lane=lane, seconds=seconds)
                except ScriptFailed as error:
                    return repo, error.said[0]
                except Refused as error:
                    return repo, str(error).removesuffix(" Try again.")
            return repo, ""

        return {repo: cause for repo, cause in await asyncio.gather(*map(one, repos)) if cause}

    async def choose_base(self, repo: str, base: str, not_fetched: str = "") -> None:
        """What worktrees start from and are compared with. Empty for the default branch."""
        if rows := await self._orchestrator.rows("base", repo, base):
            guess = nearest(base, (row[1] for row in rows[1:]))
            cause = f", and could not be fetched ({code(not_fetched, 150)})" if not_fetched else ""
            command = code(f"!repo {as_argument(repo)} base {guess or 'BRANCH'}")
            advice = f"Did you mean {command}?" if guess else f"Choose one with {command}."
            raise Refused(f"{code(repo)} has no branch {code(base)} to start from{cause}. {advice}")

    async def clues(self, repo: str) -> dict[str, str]:
        """The files at its top, with the text of those that say how it is built."""
        rows = await self._orchestrator.rows("clues", repo)
        return {name: base64.b64decode(packed).decode(errors="replace") for name, packed in rows}

    async def origins(self, builder: str, project: str) -> tuple[list[Origin], list[OtherWork]]:
        rows = await self._orchestrator.rows("origins", builder, project)
        origins, others = ([row[1:] for row in rows if row[0] == kind] for kind in ("origin", "other"))
        return _read(Origin, origins), _read(OtherWork, others)

    async def make(self, builder: str, project: str, repos: Sequence[str], *, by_task: bool) -> None:
        """It ends whole or not there at all, and does nothing if it is there already."""
        task = self._task_arguments(self._settings.init_arguments, builder, project, repos) if by_task else []
        await self._make(builder, builder, *(["task", *task] if by_task else ["git", *repos]))

    async def add(self, builder: str, repo: str) -> None:
        await self._make(builder, f"{builder}/{repo}", "git", repo)

    async def foresee_removal(self, builder: str, *, by_task: bool) -> Removal:
        return await self._remove(builder, "task" if by_task else "git", "check")

    async def set_aside(self, target: str, place: str) -> bool:
        """Copy what git ignores in a builder, or in `BUILDER/REPOSITORY`. False if there is nothing of the kind."""
        return bool((await self._remove(target, "git", "keep", place)).kept)

    async def remove(self, builder: str, project: str, repos: Sequence[str], place: str, *, by_task: bool) -> Removal:
        """It is checked once more, and left alone if there are losses."""
        task = self._task_arguments(self._settings.cleanup_arguments, builder, project, repos) if by_task else []
        return await self._remove(builder, "task" if by_task else "git", "remove", place, *task)

    async def sync(self, builder: str) -> list[Push]:
        return _read(Push, await self._orchestrator.rows("sync", builder, lane=builder))

    async def _make(self, builder: str, *arguments: str) -> None:
        try:
            await self._orchestrator.run("make", builder, *arguments, lane=builder)
        except Refused:
            await self._orchestrator.run("make", builder, builder, "undo", lane=builder)
            raise

    async def _remove(self, target: str, how: str, act: str, place: str = "", *task: str) -> Removal:
        arguments = (target, how, act, place.removeprefix(".builders/"), *task)
        lane = "" if act == "check" else target.partition("/")[0]
        found = _read(Loss, await self._orchestrator.rows("remove", *arguments, lane=lane))
        return Removal(
            losses=[each for each in found if each.kind not in ("kept", "rebuilt", "place")],
            kept=sorted({each.path for each in found if each.kind == "kept"}),
            rebuilt=sorted({each.path for each in found if each.kind == "rebuilt"}),
            place=place if any(each.kind == "place" for each in found) else "",
        )

    @staticmethod
    def _task_arguments(template: str, builder: str, project: str, repos: Sequence[str]) -> list[str]:
        values = {"id": project, "name": builder.removeprefix(f"{project}-"), "builder": builder}
        values["repos"] = ",".join(repos)
        # A Taskfile pastes its variables into shell commands unquoted.
        used = (value for key, value in values.items() if f"{{{key}}}" in template)
        if odd := next((value for value in used if not _HARMLESS.fullmatch(value)), None):
            raise Refused(f"{code(odd)} cannot be passed to a task safely. Rename it to letters, digits and dashes.")
        return [re.sub(r"{(\w+)}", lambda name: values[name[1]], word) for word in shlex.split(template)]


def kept_place(builder: str, occasion: str) -> str:
    """Beside the builders, so on their disk and out of git's sight."""
    return f".builders/.kept/{builder}-{occasion[:6]}"


def _read(model: type[V], rows: list[list[str]]) -> list[V]:
    return [model(**dict(zip(model.model_fields, row, strict=False))) for row in rows]
