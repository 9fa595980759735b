"""The scratch repository in which heads are merged and checked.

It has no other repository beside it. A check that needs one fails for each builder alone, and only conflicts are told.
"""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import structlog

from bindings.sessions import KEEP_UNUSED
from bindings.store import Store
from gateway.contracts.errors import Refused, Uncertain
from gateway.contracts.settings import RepoSettings, Settings
from gateway.projects.command_output import what_matters
from gateway.projects.orchestrator import Orchestrator, Place
from gateway.projects.owner_commands import OwnerCommand, OwnerCommands
from gateway.projects.ready.file_secrets import FileSecrets
from gateway.projects.ready.worktrees import Worktrees
from gateway.projects.rehearsals.records import Trial
from gateway.projects.rehearsals.scenes import Scene
from gateway.state.leases import Lease
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker

log = structlog.get_logger()

FOLDER = ".rehearsal"
"""It lies among the builders, so what furnishes one furnishes it. It is also the lane of all that changes it."""


@dataclass
class Merges:
    tip: str = ""
    states: dict[str, str] = field(default_factory=dict)
    """Of each builder: `fits`, `landed`, `clashes` with the base, or `unreadable`."""
    pairs: dict[tuple[str, ...], tuple[str, list[str]]] = field(default_factory=dict)
    """Of each pair that had to be merged: `clean`, `unsure`, or `conflict` with its paths."""


class Stage(Component):
    _settings: Settings
    _store: Store
    _mask: Masker
    _orchestrator: Orchestrator
    _worktrees: Worktrees
    _secrets: FileSecrets
    _commands: OwnerCommands
    _lease: Lease

    async def merge(self, scene: Scene, old_tip: str, moved: Iterable[str]) -> Merges:
        """While the base is at `old_tip`, pairs in which neither has moved are left out."""
        names, merges = list(scene.heads), Merges()
        arguments = (" ".join(scene.tips), old_tip, " ".join(str(names.index(name)) for name in moved))
        for row in await self._make("rehearsal_merges", scene.repo, *arguments, *scene.arguments(names)):
            match row:
                case ["tip", tip]:
                    merges.tip = tip
                case ["head", number, state]:
                    merges.states[names[int(number)]] = state
                case ["pair", one, other, how, *paths]:
                    merges.pairs[names[int(one)], names[int(other)]] = how, list(filter(None, paths))
        return merges

    async def check(self, scene: Scene, tip: str, builders: Sequence[str], repo: RepoSettings) -> Trial:
        """In a tree that is made and set up afresh, so that runs differ in nothing but their commits."""
        try:
            commits = " ".join(scene.heads[builder].commit for builder in builders)
            await self._make("rehearsal_tree", scene.repo, tip, commits, *scene.arguments(scene.heads))
            return await self._set_up_and_check(scene.repo, repo)
        except (Refused, Uncertain) as error:  # a check that takes the workspace down must not be tried for ever
            return _unknown(scene.repo, str(error))

    async def clear(self) -> None:
        """Also what a gateway that was killed has left, with any command that still runs there."""
        if not (made := await self._store.redis.get("rehearsal-stage")):
            return
        await self._store.commit(self._lease.transaction())  # or it would end the run of the replica that took over
        script, _, repo = made.partition(" ")
        if script == "rehearsal_tree":
            for name in ("setup", "check"):
                await self._commands.output_of_ended(await self._command(repo, name, ""))
        root, seconds = Place(await self._orchestrator.root()), self._settings.projects.time_limit
        await self._orchestrator.output_in(root, "rehearsal_clear", lane=FOLDER, seconds=seconds)
        (tx := self._lease.transaction()).do("DEL", "rehearsal-stage")
        await self._store.commit(tx)

    async def _make(self, script: str, repo: str, *arguments: str) -> list[list[str]]:
        (tx := self._lease.transaction()).put("rehearsal-stage", f"{script} {repo}", KEEP_UNUSED)
        await self._store.commit(tx)
        return await self._orchestrator.rows(script, repo, *arguments, lane=FOLDER)

    async def _set_up_and_check(self, name: str, repo: RepoSettings) -> Trial:
        lacks = (await self._worktrees.furnish(FOLDER, again=True)).notes
        if repo.setup.strip():
            outcome = await self._commands.run(await self._command(name, "setup", repo.setup))
            if outcome.ending != "passed":
                return _unknown(name, f"The setup {outcome.cause}.")
            if lacks:  # a hook may have needed what the setup installs
                lacks = (await self._worktrees.furnish(FOLDER, again=True)).notes
        outcome = await self._commands.run(check := await self._command(name, "check", repo.check))
        if outcome.ending == "passed":
            return Trial(verdict="passed")
        if outcome.ending != "failed" or lacks:
            return _unknown(name, f"The check {outcome.cause}.{lacks}")
        await self._secrets.learn_from_copies(FOLDER, name)  # the setup may have written some to `.env`
        excerpt = await asyncio.to_thread(lambda: what_matters(self._mask(outcome.output), check.place.folder))
        return Trial(verdict="failed", excerpt=excerpt)

    async def _command(self, repo: str, name: Literal["setup", "check"], text: str) -> OwnerCommand:
        limits, place = self._settings.projects, Place(f"{await self._orchestrator.root()}/.builders/{FOLDER}/{repo}")
        return OwnerCommand(place, name, text, limits.setup_time_limit if name == "setup" else limits.check_time_limit)


def _unknown(repo: str, cause: str) -> Trial:
    log.info("a rehearsal's run proves nothing", repo=repo, cause=cause)
    return Trial(verdict="unknown")
