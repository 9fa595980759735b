"""`!check`: showing, running and stopping a session's checks, and handing a failure to its agent."""

import re
import time
from functools import partial

from bindings.sessions import Session
from gateway.contracts.cards import Action, Card, File
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.checks import cards
from gateway.projects.checks.queue import CheckQueue, Job
from gateway.projects.checks.results import Results
from gateway.projects.checks.standing import Standing, Standings
from gateway.projects.orchestrator import NAME, Orchestrator
from gateway.sessions.access import require_role
from gateway.sessions.agents import Agents
from gateway.sessions.finder import SessionFinder
from gateway.sessions.prompts import Prompts
from gateway.sessions.queue import TurnQueue
from gateway.sessions.turn import Cause
from gateway.toolkit.commands import with_verb_last
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs
from gateway.toolkit.wording import ago, unquote

_FROM_A_BUTTON = re.compile(r"(?:^|\s)@(\w+)\.(\w+)$")


class CheckCommands(Component):
    _agents: Agents
    _finder: SessionFinder
    _turns: TurnQueue
    _prompts: Prompts
    _orchestrator: Orchestrator
    _builder_sessions: BuilderSessions
    _results: Results
    _checks: CheckQueue
    _standings: Standings

    def commands(self) -> list[Command]:
        tool = partial(Command, usage="[BUILDER]", role="member", slow=True, tool=True)
        show = with_verb_last(self.show, again=self.again, run=self.again, fix=self.fix, stop=self.stop)
        return [
            tool("check", "Show the result of the check, or run it if there is none", show),
            tool("check again", "Run the check, even if nothing has changed", self.again, aliases=("check run",)),
            tool("check fix", "Hand a failed check to the agent", self.fix, prompts=True),
            tool("check stop", "Stop the check that runs or waits", self.stop),
            Command("check results", "How a session's checks stand", self.results, "SESSION", "viewer", hidden=True),
        ]

    async def results(self, call: Call) -> Card:
        if not (session := await self._finder.by_key(call, call.text, "viewer")):
            raise Refused("That session is gone. See the others with `!sessions`.")
        standings = await self._standings.of_session(session) if self._agents.can_reach_files_of(session) else []
        blocks, files = [], list[File]()
        for each in standings:
            if each.result:
                output = await self._results.output(each.tree, each.result)
                card = cards.result_card(session, each.tree, each.result, output)
            else:
                card = Card(text=f"{code(each.tree.shown, 80)} in {code(each.tree.repo)}: {each.label}")
            blocks += [card.text]
            files += card.files
        offered = await self._offered(session, standings) if call.person.is_at_least("member") else ()
        return Card(text=paragraphs(*blocks), files=tuple(files), actions=offered)

    async def show(self, call: Call) -> Card:
        session, _ = await self._session(call)
        standings = await self._standings_of(session)
        due = [each for each in standings if not (each.result and each.result.lasts)]
        known = [(each, each.result) for each in standings if each.result and each.result.lasts]
        blocks, files, footer = [], list[File](), ""
        for each, result in known:
            card = cards.result_card(session, each.tree, result, await self._results.output(each.tree, result))
            self._results.note_told(call.tx, call.conversation, each.tree, result)
            blocks += [card.text]
            files += card.files
            if result.verdict == "failed" or not footer:
                footer = card.footer
        if due:
            started = await self._start(call, session, due)
            return Card(text=paragraphs(*blocks, started), footer=footer, files=tuple(files))
        worst = min((result for _, result in known), key=lambda each: (each.verdict != "failed", -each.at))
        age = f", {ago(worst.at)}" if time.time() - worst.at >= 60 else ""
        again = f"Run it again with {cards.hint(session, 'again')}"
        return Card(
            text=paragraphs(*blocks),
            footer=f"No file has changed since it ran{age} · {footer or again}",
            files=tuple(files),
            actions=cards.actions(session, worst if len(known) == 1 else worst.but(id="all")),
        )

    async def again(self, call: Call) -> Card:
        session, shown = await self._session(call)
        standings = await self._standings_of(session)
        meant = [each for each in standings if each.result and each.result.id == shown] or standings
        return Card(text=await self._start(call, session, meant, again=True))

    async def fix(self, call: Call) -> Card | None:
        session, shown = await self._session(call)
        standings = await self._standings_of(session)
        failed = [
            (each.tree, each.result)
            for each in standings
            if each.result and each.result.verdict == "failed" and shown in ("", each.result.id)
        ]
        if not failed:
            why = "That failure is out of date, so nothing was done" if shown else "No check fails, so nothing was done"
            now = ", ".join(f"{each.label} in {code(each.tree.repo)}" for each in standings)
            return Card(text=f"{why}. Now: {now}. See {cards.hint(session)}.")
        if not (fresh := [(tree, result) for tree, result in failed if not await self._results.handed_to(result)]):
            advice = f"If the agent has finished, tell it more, or use {cards.hint(session, 'again')}."
            return Card(text=f"That failure has been handed over already. {advice}")
        request = cards.request_to_fix([tree for tree, _ in fresh])
        call.confirm(f"Send this to {code(session.label)}, with the output? {request}", implied=True)
        quoted = [cards.evidence(tree, result, await self._results.output(tree, result)) for tree, result in fresh]
        for tree, result in fresh:
            self._results.hand_over(call.tx, result, session.key)
            self._results.note_told(call.tx, call.conversation, tree, result)
        await self._prompts.enqueue(session, request, call.person, Cause.of(call), context=paragraphs(*quoted))
        return None

    async def stop(self, call: Call) -> Card:
        session, _ = await self._session(call)
        if not await self._checks.jobs(session.key):
            return Card(text=f"No check is running. See the last result with {cards.hint(session)}.")
        call.confirm(f"Stop the check of {code(session.label)}?", implied=True)
        await self._checks.drop(call.tx, session, but_for=call.conversation)
        return Card(text=f"⏹ Stopped the check. Run it with {cards.hint(session)}.")

    async def _offered(self, session: Session, standings: list[Standing]) -> tuple[Action, ...]:
        """For the failure that comes first, or else for all of them."""
        if any(each.state in ("running", "waiting") for each in standings):
            return (Action(label="Stop the check", command=f"{cards.typed(session, 'stop')} @{session.key}.all"),)
        if failed := next((each.result for each in standings if each.state == "failed"), None):
            return cards.actions(session, failed, is_handed_over=bool(await self._results.handed_to(failed)))
        run = Action(label="Run the check", command=f"{cards.typed(session, 'again')} @{session.key}.all")
        return (run,) if standings else ()

    async def _start(self, call: Call, session: Session, due: list[Standing], *, again: bool = False) -> str:
        what = " and ".join(f"{code(each.tree.shown, 80)} in {code(each.tree.repo)}" for each in due)
        is_under_way = all(each.state in ("running", "waiting") for each in due)
        is_running = all(each.state == "running" for each in due)
        if not is_under_way:
            call.confirm(f"Run {what} for {code(session.label)}?", implied=True)
        repos = tuple(each.tree.folder for each in due)
        job = Job(id=call.id, at=time.time(), asker=call.conversation, repos=repos)
        self._checks.add(call.tx, session, job.but(again=again and not is_running))
        if await self._turns.going(session):
            return f"⏳ {what} will run when the turn has ended. The result follows here."
        if is_under_way:
            return f"⏳ {what} {'is running' if is_running else 'waits for other checks'}. The result follows here."
        is_stale = any(each.state == "stale" for each in due)
        return f"⏳ {'The last result is stale. ' * is_stale}Running {what}. The result follows here."

    async def _standings_of(self, session: Session) -> list[Standing]:
        if standings := await self._standings.of_session(session):
            return standings
        if session.closed:
            raise Refused(session.closed)
        where = code(session.name) if session.kind == "builder" else "this session's folder"
        raise Refused(f"No repository in {where} has a check. An owner can set one with `!repo NAME check npm test`.")

    async def _session(self, call: Call) -> tuple[Session, str]:
        """With the id of the result whose button was pressed, if it was one."""
        if pressed := _FROM_A_BUTTON.search(call.text):
            if not (session := await self._finder.by_key(call, pressed[1], "member")):
                raise Refused("That session is gone. See the others with `!sessions`.")
            return session, pressed[2].removeprefix("all")
        own, typed = await self._finder.session(call), unquote(call.text)
        if not typed or (own and typed.lower() == own.name.lower()):
            if not own or own.kind == "assistant":
                raise Refused("Add the builder's name: `!check BUILDER`. See them with `!builders`.")
            session = (await self._finder.here(call, "member"))[1]
        elif typed.lower() == NAME:
            require_role(call.person, "owner")
            session = await self._orchestrator.session_to_prompt()
        else:
            session = await self._builder_sessions.session_named(call, typed)
        if not self._agents.can_reach_files_of(session):
            raise Refused("This session's agent works where Patchbay cannot run a check. Use a builder.")
        return session, ""
