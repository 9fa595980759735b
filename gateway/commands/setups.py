"""`!setup`: running a builder's setup again, stopping it, and deciding what follows a failure."""

from functools import partial

from bindings.sessions import Session
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.names import repo_name
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.ready.setups import Setup, Setups
from gateway.projects.ready.worktrees import Worktrees
from gateway.sessions.notes import Notes
from gateway.sessions.prompts import Prompts
from gateway.sessions.queue import TurnQueue
from gateway.toolkit.commands import with_verb_last
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs

MEND = (
    "Find the cause, mend it if it is in your own checkouts, and run that command again. Otherwise say what is needed."
)


class SetupCommands(Component):
    _queue: TurnQueue
    _notes: Notes
    _prompts: Prompts
    _orchestrator: Orchestrator
    _builder_sessions: BuilderSessions
    _worktrees: Worktrees
    _setups: Setups

    def commands(self) -> list[Command]:
        command = partial(Command, usage="[BUILDER]", tool=True)
        again = with_verb_last(
            self.again, retry=self.again, again=self.again, stop=self.stop, fix=self.hand_over, skip=self.skip
        )
        return [
            command("setup", "Run a builder's setup again", again, slow=True, aliases=("setup retry",)),
            command("setup stop", "Stop a builder's setup, and keep its prompts", self.stop),
            command("setup fix", "Hand a failed setup to the builder", self.hand_over),
            command("setup skip", "Let a builder go on without its failed setup", self.skip),
        ]

    async def again(self, call: Call) -> Card | None:
        """What failed, or else all of it."""
        session = await self._session(call)
        name, before = session.name, await self._setups.of(session.name)
        if before and not before.failed:
            return Card(text=_under_way(before))
        call.confirm(f"Run the saved setup of {code(name)} again?", implied=True)
        async with self._orchestrator.one_at_a_time(session.project):
            done = await self._worktrees.furnish(name, again=True)
        done.remember(call.tx)
        if await self._setups.begin(call.tx, call.id, session, [] if before else done.checkouts, [call.conversation]):
            is_shown = not (before and before.left) and not done.notes
            return None if is_shown else Card(text=f"Setting up {code(name)} again.{done.notes}")
        looked = f"Looked for missing files, submodules and hooks in {code(name)}."
        return Card(text=f"{looked} It has no setup to run: save one with `!repo NAME setup COMMAND`.{done.notes}")

    async def stop(self, call: Call) -> Card | None:
        name = (await self._builder_sessions.named(call, call.text)).name
        if not (setup := await self._setups.running(name)):
            return Card(kind="error", text=f"No setup is running in {code(name)}.")
        call.confirm(f"Stop the setup of {code(name)}?", implied=True)
        self._setups.ask_to_stop(call.tx, name, call.person.name)
        return None if call.conversation in setup.places else Card(text=f"⏹ Stopping the setup of {code(name)}.")

    async def hand_over(self, call: Call) -> Card | None:
        session, setup = await self._decide(call, "Have {} mend its setup?")
        text = paragraphs(*(failure.told for failure in setup.failed), MEND)
        if not any(turn.state == "queued" for turn in await self._queue.turns(session)):
            await self._prompts.forward(call, text, to=session)
            return None
        self._notes.add(call.tx, session.key, call.id, f"Do this before the work that is asked of you.\n{text}")
        return Card(text=f"{code(session.name)} is told to mend its setup first, and then goes on.")

    async def skip(self, call: Call) -> Card:
        session, setup = await self._decide(call, "Let {} go on without its setup?")
        folders = ", ".join(repo_name(failure.checkout.folder, session.name) for failure in setup.failed)
        self._notes.add(call.tx, session.key, call.id, f"The setup of {folders} did not finish. Go on without it.")
        return Card(text=f"{code(session.name)} goes on without it. {code('!' + setup.command())} runs it later.")

    async def _decide(self, call: Call, question: str) -> tuple[Session, Setup]:
        session = await self._session(call)
        if not (setup := await self._setups.of(session.name)):
            raise Refused(f"{code(session.name)} has no failed setup that waits for a decision.")
        if not setup.failed:
            raise Refused(_under_way(setup))
        call.confirm(question.format(code(session.name)), implied=True)
        await self._setups.change(call.tx, session, setup, setup.but(failed=()))
        return session, setup

    async def _session(self, call: Call) -> Session:
        session = await self._builder_sessions.session_of(await self._builder_sessions.named(call, call.text))
        if session.closed:
            raise Refused(session.closed)
        return session


def _under_way(setup: Setup) -> str:
    return f"{code(setup.builder)} is being set up now. Stop that with {code('!' + setup.command('stop'))}."
