"""Running setups, on the gateway that holds their lease. One that is cut off starts again."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, NoReturn

from bindings.builders import BuilderStore
from bindings.sessions import Session, SessionStore
from bindings.store import Conflict, Store
from gateway.contracts.cards import Action, Card, File
from gateway.contracts.errors import Refused, Unavailable, Uncertain
from gateway.contracts.settings import Settings
from gateway.projects.checks.results import Results
from gateway.projects.command_output import what_matters
from gateway.projects.names import repo_name
from gateway.projects.orchestrator import Place
from gateway.projects.owner_commands import OwnerCommand, OwnerCommands
from gateway.projects.ready.file_secrets import FileSecrets
from gateway.projects.ready.repos import RepoStore
from gateway.projects.ready.setups import Failure, Setup, Setups
from gateway.projects.ready.worktrees import Checkout, Worktrees
from gateway.state.leases import Lease
from gateway.state.outbox import Outbox
from gateway.state.tasks import Lanes, cancellable
from gateway.state.wakeups import Wakeups
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, fence, paragraphs, plain
from gateway.toolkit.masking import Masker
from gateway.toolkit.tasks import first_to_end
from gateway.toolkit.wording import dotted, duration

AT_ONCE, MAX_TRIES = 3, 3
"""Limit (projects): Setups that run at the same time.
Limit (projects): Times that a setup can be cut off by a restart before it fails."""
SLOWEST_REDRAW = 20


class Trouble(NamedTuple):
    cause: str
    """Markdown that follows the command in a sentence."""
    output: str = ""
    is_stop: bool = False


class SetupRunner(Component):
    _settings: Settings
    _store: Store
    _mask: Masker
    _wakeups: Wakeups
    _outbox: Outbox
    _sessions: SessionStore
    _builders: BuilderStore
    _repos: RepoStore
    _setups: Setups
    _results: Results
    _commands: OwnerCommands
    _worktrees: Worktrees
    _secrets: FileSecrets
    _lease: Lease

    def __post_init__(self) -> None:
        self._room, self._lanes = asyncio.Semaphore(AT_ONCE), Lanes("setup", self._work_through)
        self._woken: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)

    async def run(self) -> None:
        try:
            await self._setups.queue.watch(self._wakeups, self._on_work)
        finally:
            await self._lanes.close()

    def _on_work(self, builder: str) -> None:
        self._woken[builder].set()
        self._lanes.wake(builder)

    async def _work_through(self, builder: str) -> None:
        while setup := await self._setups.running(builder):
            if not (session := await self._session_of(builder)):
                self._setups.forget(tx := self._lease.transaction(), builder)
                await self._store.commit(tx)
                break
            checkout, seconds = setup.left[0], self._settings.projects.setup_time_limit
            place = Place(f"{session.folder}/{checkout.folder}".removesuffix("/."), session)
            command = OwnerCommand(place, "setup", (await self._repos.get(checkout.repo)).setup, seconds)
            trouble = await self._attempt(session, setup, command)
            output = await self._with_new_secrets_masked(session, trouble.output if trouble else "")
            command = replace(command, text=self._mask(command.text))
            await self._note_end(setup, command, trouble and trouble._replace(output=output))
        self._woken.pop(builder, None)

    async def _attempt(self, session: Session, setup: Setup, command: OwnerCommand) -> Trouble | None:
        if by := await self._setups.stopped_by(setup.builder):
            return _stopped(by)
        if setup.tries >= MAX_TRIES:
            return Trouble(f"was cut off {MAX_TRIES} times", await self._commands.output_of_ended(command))
        try:
            trouble = await first_to_end(self._run(session, setup, command), self._until_stopped(setup.builder))
        except Refused as error:
            return Trouble(f"could not be run. {str(error).removesuffix('.')}")
        except Unavailable as error:
            if not isinstance(error, Uncertain):  # it never began
                await self._count_try(session, setup, setup.tries)
            await self._redraw(session, setup, f"{error} The setup will go on by itself.")
            raise
        if trouble and trouble.is_stop:
            return trouble._replace(output=await self._commands.output_of_ended(command))
        return trouble

    async def _run(self, session: Session, setup: Setup, command: OwnerCommand) -> Trouble | None:
        if self._room.locked():
            await self._redraw(session, setup, f"The setup of {code(setup.builder)} waits for others to finish")
        async with self._room:
            await self._count_try(session, setup, setup.tries + 1)
            outcome = await first_to_end(self._commands.run(command), self._show_progress(session, setup, command))
        if outcome.ending != "passed":
            return Trouble(outcome.cause, outcome.output)
        await self._run_hook(session, setup)
        return None

    async def _run_hook(self, session: Session, setup: Setup) -> None:
        """One that failed in the bare worktree may have lacked what the setup installs."""
        if failure := await self._worktrees.run_hook(setup.builder, checkout := setup.left[0]):
            card = Card(text=f"⚠️ {repo_name(checkout.folder, setup.builder)} is set up. {failure}")
            envelope = setup.envelope(session, setup.places[0], checkout.folder, "hook")
            self._outbox.show(tx := self._lease.transaction(), envelope, card)
            await self._store.commit(tx)

    async def _until_stopped(self, builder: str) -> Trouble:
        woken = self._woken[builder]
        while True:
            woken.clear()
            with cancellable():
                if by := await self._setups.stopped_by(builder):
                    return _stopped(by)
            await woken.wait()

    async def _show_progress(self, session: Session, setup: Setup, command: OwnerCommand) -> NoReturn:
        """Less often as it goes on, since each is a script and an edit."""
        line, began = "", time.monotonic()
        doing = f"Setting up {repo_name(setup.left[0].folder, setup.builder)}: {code(self._mask(command.text), 100)}"
        while True:
            seconds = time.monotonic() - began
            text = dotted(doing, duration(seconds) if seconds >= 2 else "") + (f"\n- {code(line, 120)}" if line else "")
            with cancellable():
                await self._redraw(session, setup, text)
            await asyncio.sleep(max(self._settings.timing.status_every, min(seconds / 4, SLOWEST_REDRAW)))
            line = await self._with_new_secrets_masked(session, await self._commands.latest_line(command))

    async def _with_new_secrets_masked(self, session: Session, printed: str) -> str:
        """A setup may write one to `.env`, and print it."""
        await self._secrets.look_again(session)
        return await asyncio.to_thread(self._mask, printed)

    async def _redraw(self, session: Session, setup: Setup, text: str) -> None:
        self._setups.queue.expect_in(tx := self._lease.transaction(), setup.builder, setup.builder)
        stop = Action(label="Stop", command=setup.command("stop"))
        status = Card(kind="status", live=True, text=f"⏳ {text}", actions=(stop,))
        self._outbox.show(tx, setup.envelope(session, setup.places[0]), status)
        await self._store.commit(tx)

    async def _count_try(self, session: Session, setup: Setup, tries: int) -> None:
        if (now := await self._setups.running(setup.builder)) and now.id == setup.id:
            await self._setups.change(tx := self._lease.transaction(), session, now, now.but(tries=tries))
            await self._store.commit(tx)

    async def _note_end(self, begun: Setup, command: OwnerCommand, trouble: Trouble | None) -> None:
        """The record is read again, since a repository may have been added to it meanwhile."""
        while (before := await self._setups.running(begun.builder)) and before.id == begun.id:
            if not (session := await self._session_of(begun.builder)):
                return
            tx, ended = self._lease.transaction(), before.left if trouble and trouble.is_stop else before.left[:1]
            failures = [Failure(checkout=each, told=_told(each, before, command, trouble)) for each in ended if trouble]
            setup = before.but(left=before.left[len(ended) :], failed=(*before.failed, *failures), tries=0)
            await self._setups.change(tx, session, before, setup)
            if not trouble:
                self._results.forget(tx, command.place.folder)
            elif not session.closed:
                card = _failure_card(before, command, trouble)
                for place in setup.places:
                    self._outbox.show(tx, setup.envelope(session, place, ended[0].folder, time.time()), card)
            if not setup.left:
                self._outbox.amend(tx, setup.envelope(session, setup.places[0]), _last_status(setup, trouble))
            with suppress(Conflict):
                await self._store.commit(tx)
                return
            await self._store.commit(self._lease.transaction())  # raises if it was the lease that changed

    async def _session_of(self, builder: str) -> Session | None:
        return await self._sessions.get(found.session) if (found := await self._builders.get(builder)) else None


def _stopped(by: str) -> Trouble:
    return Trouble(f"was stopped by {plain(by)}", is_stop=True)


def _told(checkout: Checkout, setup: Setup, command: OwnerCommand, trouble: Trouble) -> str:
    what = f"The setup of {repo_name(checkout.folder, setup.builder)}"
    if checkout != setup.left[0]:
        return f"{what} has not run."
    said = trouble.output and fence(what_matters(trouble.output))
    return paragraphs(f"{what}, {code(command.text, 500)}, {trouble.cause}.", said)


def _last_status(setup: Setup, trouble: Trouble | None) -> Card:
    words = "⏹ Setup stopped" if trouble and trouble.is_stop else "❌ Setup failed" if setup.failed else "✅ Set up"
    return Card(kind="status", text=dotted(words, duration(time.time() - setup.began_at)))


def _failure_card(setup: Setup, command: OwnerCommand, trouble: Trouble) -> Card:
    what = f"{'⏹' if trouble.is_stop else '❌'} The setup of {repo_name(setup.left[0].folder, setup.builder)}"
    part = what_matters(trouble.output, command.place.folder)
    whole = File(name="setup.log", mime="text/plain", content=trouble.output.encode())
    stays = "The builder stays. Prompts wait until you choose, or send it another."
    return Card(
        kind="error",
        text=paragraphs(f"{what}, {code(command.text, 100)}, {trouble.cause}.", part and fence(part), stays),
        files=(whole,) if part.split() != trouble.output.split() else (),
        actions=setup.choices,
    )
