"""One run of a check, and what its ending proves."""

import time
from dataclasses import dataclass
from uuid import uuid4

from bindings.sessions import Session
from bindings.store import Conflict
from gateway.contracts.errors import Refused, Uncertain
from gateway.contracts.settings import Settings
from gateway.projects.checks.results import Result
from gateway.projects.checks.trees import Tree, Trees
from gateway.projects.command_output import what_matters
from gateway.projects.orchestrator import Place
from gateway.projects.owner_commands import Outcome, OwnerCommand, OwnerCommands
from gateway.projects.ready.file_secrets import FileSecrets
from gateway.projects.ready.setups import Setups
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import first_few

NOT_WHOLE = "It has too many untracked files to snapshot, so this holds only until the next edit. Have git ignore some."


@dataclass(frozen=True)
class Attempt:
    tree: Tree
    """As it was at the end."""
    result: Result
    output: str = ""


class Attempts(Component):
    _settings: Settings
    _trees: Trees
    _setups: Setups
    _secrets: FileSecrets
    _commands: OwnerCommands

    async def run(self, session: Session, tree: Tree) -> Attempt:
        """After a failed setup it still runs, since the builder may have installed all it needs. Only a pass counts."""
        began_at = time.time()
        setup = await self._setups.of(session.name) if session.kind == "builder" else None
        if not tree.snapshot:
            advice = "Have the agent look at `git status` there."
            return _unknown(tree, began_at, "was not run, as git cannot read the files", advice)
        if setup and any(checkout.repo == tree.repo for checkout in setup.left):
            return _unknown(tree, began_at, "was not run, as the setup is still running", "Wait for that.")
        await self._secrets.look_again(session)
        attempt = await self._run_until_still(session, tree, began_at)
        if setup and attempt.result.verdict != "passed" and any(f.checkout.repo == tree.repo for f in setup.failed):
            cause = f"{attempt.result.cause}, after a setup that did not finish"
            advice = f"Retry that with {code(f'!{setup.command()}')}."
            return _unknown(attempt.tree, began_at, cause, advice, attempt.output)
        return attempt

    async def _run_until_still(self, session: Session, tree: Tree, began_at: float) -> Attempt:
        """A run during which files changed proves nothing. Many checks write theirs only once, so a second is made."""
        for is_last in (False, True):
            command = OwnerCommand(Place(tree.folder, session), "check", tree.command, self._limit)
            try:
                outcome = await self._commands.run(command)
            except Uncertain:  # perhaps by the replica that took over, whose run a look at the output would end
                return _unknown(tree, began_at, "lost its connection to the workspace", "")
            except Refused as error:
                return _unknown(tree, began_at, "could not be run", str(error))
            before, tree = tree, await self.reread(session, tree)
            if tree.id == before.id or outcome.ending not in ("passed", "failed"):
                return _judged(tree, began_at, outcome)
            if is_last or not tree.snapshot:
                break
        paths = first_few([code(path, 60) for path in (await self._trees.movement(before, tree)).paths[:4]], 4)
        cause = f"{'exited with 0' if outcome.ending == 'passed' else outcome.cause}, but files changed while it ran"
        advice = f"If it writes {paths or 'them'} itself, have git ignore what it writes."
        return _unknown(tree, began_at, cause, advice, outcome.output if outcome.code else "")

    async def reread(self, session: Session, tree: Tree) -> Tree:
        for each in await self._trees.of(session.folder):
            if each.folder == tree.folder:
                return each
        raise Conflict(f"{tree.repo} is gone, or has lost its check")

    @property
    def _limit(self) -> float:
        return self._settings.projects.check_time_limit


def _judged(tree: Tree, began_at: float, outcome: Outcome) -> Attempt:
    attempt = _unknown(tree, began_at, outcome.cause, "", outcome.output)
    result = attempt.result.but(seconds=outcome.seconds, lasts=tree.is_whole and outcome.ending != "missing")
    match outcome.ending:
        case "passed" | "failed":
            result = result.but(verdict=outcome.ending, advice="" if tree.is_whole else NOT_WHOLE)
        case "timed out":
            result = result.but(advice="If it needs longer, raise `projects.check_time_limit`.")
        case "missing":
            result = result.but(advice=f"Have it installed in each worktree with {code(f'!repo {tree.repo} setup …')}.")
    return Attempt(tree, result.but(excerpt="") if outcome.ending == "passed" else result, outcome.output)


def _unknown(tree: Tree, began_at: float, cause: str, advice: str, output: str = "") -> Attempt:
    result = Result(
        id=uuid4().hex[:12],
        tree=tree.id,
        verdict="unknown",
        cause=cause,
        advice=advice,
        excerpt=what_matters(output, tree.folder),
        lasts=False,
        began_at=began_at,
        at=time.time(),
    )
    return Attempt(tree, result, output)
