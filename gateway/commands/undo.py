"""`!undo` and `!redo`: taking a turn's work back, and putting it back again."""

import asyncio
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from bindings.projects import ARCHIVE_PATH, LIST_PATH
from bindings.sessions import Session
from bindings.store import Conflict
from gateway.commands.session_names import SessionNames
from gateway.contracts.cards import Action, Card
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused, Unavailable
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.checks.standing import Standings
from gateway.projects.names import as_argument
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.projects import BY_HAND, Projects
from gateway.projects.undoing.plans import Plan, name_files
from gateway.projects.undoing.targets import Target, changed_by_others, commands_beyond_git, pushes_since, targets
from gateway.projects.undoing.undos import CODE_LENGTH, Undo, Undos
from gateway.sessions.access import require_role
from gateway.sessions.agents import Agents
from gateway.sessions.finder import SessionFinder
from gateway.sessions.history import History, PastTurn
from gateway.sessions.notices import Notices
from gateway.sessions.queue import TurnQueue
from gateway.state.inbox import Inbox
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.tasks import cancel
from gateway.toolkit.wording import first_few, straighten, unquote

SHOW_PROGRESS_AFTER = 3
_WORDS = re.compile(
    r"(?P<who>.*?)(?: turn (?P<turn>\w+)|(?: the)? last(?: turn)?)?(?P<anyway> anyway)?[.!]?", re.IGNORECASE
)
_FURTHER = "Undo the one before"


@dataclass(frozen=True)
class _Wish:
    call: Call
    session: Session
    who: str
    """How a later command in this conversation names the session."""
    turn: str
    only_puts_back: bool
    anyway: bool

    def command(self, turn: str = "", *, puts_back: bool = False) -> str:
        words = ["redo" if puts_back else "undo", self.who, turn and f"turn {turn[:CODE_LENGTH]}"]
        return " ".join(filter(None, words))


class UndoCommands(Component):
    _agents: Agents
    _inbox: Inbox
    _queue: TurnQueue
    _history: History
    _finder: SessionFinder
    _names: SessionNames
    _notices: Notices
    _orchestrator: Orchestrator
    _projects: Projects
    _builder_sessions: BuilderSessions
    _standings: Standings
    _undos: Undos

    def commands(self) -> list[Command]:
        command = partial(Command, usage="[BUILDER] [turn CODE]", role="member", slow=True)
        return [
            command("undo", "Take back the last turn that changed anything", partial(self._run, only_puts_back=False)),
            command("redo", "Put back what was undone", partial(self._run, only_puts_back=True)),
        ]

    async def _run(self, call: Call, *, only_puts_back: bool) -> Card:
        wish = await self._wish(call, only_puts_back=only_puts_back)
        session = wish.session
        begun = await self._undos.unfinished(session)
        if begun and begun.id != call.id and await self._inbox.holds(call.conversation, begun.id):
            raise Refused("An undo is under way, and will finish by itself. Wait for its reply.")
        async with self._orchestrator.one_at_a_time(session.project or session.folder):
            done = await self._undos.done(session)
            if already := next((undo for undo in done if undo.id == call.id), None):
                return await self._report(wish, already)
            if undo := await self._undos.unfinished(session):
                return await self._finish(wish, undo, is_new=False)
            await self._undos.release(call.tx.sibling(), session)
            if isinstance(agreed := await self._agree(wish, done), Card):
                return agreed
            await self._undos.begin(call.tx.sibling(), session, agreed)
            return await self._finish(wish, agreed, is_new=True)

    async def _finish(self, wish: _Wish, undo: Undo, *, is_new: bool) -> Card:
        call = wish.call
        is_own = undo.id == call.id
        work = asyncio.create_task(self._undos.finish(call.tx.sibling(), wish.session, undo, is_last_try=not is_own))
        try:
            if is_new and not (await asyncio.wait([work], timeout=SHOW_PROGRESS_AFTER))[0]:
                await self._notices.show_progress(
                    call, f"{'Putting back' if undo.puts_back else 'Undoing'} {undo.subject}"
                )
            return await self._report(wish, await work)
        except Unavailable:
            if not is_own:
                raise
            await self._notices.show_progress(call, "The workspace is away. The undo goes on when it is back.")
            raise Conflict("the workspace is away") from None  # so the inbox runs this again
        finally:
            await cancel([work])

    async def _report(self, wish: _Wish, undo: Undo) -> Card:
        """The question has listed what goes, so this has only what is new."""
        did, label = ("Put back", "Undo it again") if undo.puts_back else ("Undid", "Put it back")
        again = partial(wish.command, puts_back=not undo.puts_back)
        footer = f"{label} with {code('!' + again())}{'' if undo.puts_back else ' or a second `!undo`'}"
        actions = [Action(label=label, command=again(undo.turn))]
        if undo.earlier:
            footer += f". {_FURTHER} with {code('!' + wish.command(undo.earlier))}"
            actions.append(Action(label=_FURTHER, command=wish.command(undo.earlier)))
        heading = f"↩️ {did} {undo.subject}{undo.size and f': {undo.size}'}. The agent will be told."
        checks = await self._standings.lines(builder=wish.session.name) if wish.session.kind == "builder" else []
        text = paragraphs(heading, _listed([*undo.surprises, *checks]))
        return Card(text=text, footer=footer, actions=tuple(actions))

    async def _wish(self, call: Call, *, only_puts_back: bool) -> _Wish:
        words = _WORDS.fullmatch(" ".join(["", *straighten(call.text).split()]))
        assert words
        who, session = unquote(words["who"]), await self._finder.session(call)
        if who and not (session and who.lower() == session.name.lower()):
            session = await self._finder.by_key(call, who, "member") or await self._session_called(call, who)
        elif session:
            _, session = await self._finder.here(call, "member")
            who = session.key if call.message.reply_to else ""
        if not session or session.kind == "assistant":
            is_owner = call.person.role == "owner"
            raise Refused("Add the builder's name: `!undo BUILDER`." if is_owner else "Send that in a builder's chat.")
        if not self._agents.can_reach_files_of(session):
            raise Refused("Patchbay cannot see this agent's files, so it has no snapshots. Ask the agent to revert.")
        if who and session.name and call.person.role == "owner":
            who = as_argument(session.name)
        return _Wish(call, session, who, (words["turn"] or "").lower(), only_puts_back, bool(words["anyway"]))

    async def _session_called(self, call: Call, name: str) -> Session:
        """Such as `0016-spec`, or else a builder."""
        require_role(call.person, "owner")
        session = await self._names.called(call, name)
        if session and session.kind != "builder":
            return session
        return await self._builder_sessions.session_named(call, name)

    async def _spared(self, target: Target) -> list[str]:
        turn = target.turn
        if target.id != turn.id:
            return []
        changes = await self._projects.changes()
        wrote_the_list = any(each.by != BY_HAND and turn.started_at <= each.at <= turn.ended_at for each in changes)
        return [*changed_by_others(turn), *([LIST_PATH, ARCHIVE_PATH] if wrote_the_list else [])]

    async def _require_rest(self, wish: _Wish) -> None:
        session = wish.session
        if await self._queue.going(session):
            stop = code(f"!stop {session.name if wish.who else ''}".strip())
            raise Refused(f"The agent is working, or has a prompt waiting. Let it finish, or use {stop} first.")
        for other in await self._queue.busy():
            if other.key != session.key and _share_files(session, other) and await self._queue.going(other):
                raise Refused("Another session is at work in this folder. Try again when it has finished.")

    async def _agree(self, wish: _Wish, done: Sequence[Undo]) -> Undo | Card:
        """A card says why there is nothing to agree to."""
        call, session = wish.call, wish.session
        await self._require_rest(wish)
        turns = await self._history.turns(session.key)
        found = list(targets(turns, done, await self._undos.logged(session))) if turns else []
        for target in _wanted(wish, found):
            turn, pushes, spared = target.turn, pushes_since(turns, target), await self._spared(target)
            if call.person.role != "owner" and turn.author != call.person.name:
                raise Refused(f"That turn was {plain(turn.author)}'s. Ask them, or an owner.")
            if not target.is_logged:
                return _refusal(wish, target, found, _why_unlogged(turn))
            plan = await self._undos.plan(session, call.id, target.id, pushes, spared=spared)
            if plan.obstacles:
                return _refusal(wish, target, found, "\n".join(plan.obstacles))
            if plan.effects:
                break
            if target.is_sure:
                return _refusal(wish, target, found, paragraphs("There is nothing left to change.", _listed(plan.kept)))
        else:
            missing = "Nothing has been undone here" if wish.only_puts_back else "No turn here has changed any files"
            raise Refused(f"{missing}. See what was done with {code(f'!history {session.name}'.strip())}.")
        if plan.doubts and not wish.anyway:
            return _in_doubt(wish, target, plan)
        lines = _lines(target, plan)
        subject, earlier = _subject(session, turn), _before(target, found)
        later = "" if target.puts_back or turn.id == turns[-1].id else " Later turns stay."
        question = f"{'Put back' if target.puts_back else 'Undo'} {subject}?{later}"
        hint = ""
        if target.puts_back and not wish.only_puts_back:
            question = f"The last change was an undo. {question}"
            hint = f"To go further back, use {code('!' + wish.command(earlier.id))} instead." if earlier else ""
        call.confirm(paragraphs(question, _listed(lines), *plan.doubts, hint), version=plan.version)
        return Undo(
            id=call.id,
            at=time.time(),
            turn=turn.id,
            target=target.id,
            puts_back=target.puts_back,
            pushes=pushes,
            spared=tuple(spared),
            version=plan.version,
            subject=subject,
            lines=tuple(lines),
            size=plan.size,
            earlier=earlier.id if earlier and not target.puts_back else "",
        )


def _wanted(wish: _Wish, found: Sequence[Target]) -> list[Target]:
    if not wish.turn:
        return [target for target in found if target.puts_back or not wish.only_puts_back]
    if not (named := [target for target in found if target.turn.id[:CODE_LENGTH] == wish.turn]):
        raise Refused(f"No turn {code(wish.turn)} has changed anything here. Try {code('!' + wish.command())}.")
    if named[0].puts_back != wish.only_puts_back:
        other = code("!" + wish.command(wish.turn, puts_back=named[0].puts_back))
        raise Refused(
            f"That turn is {'undone already' if named[0].puts_back else 'not undone'}. To change that: {other}."
        )
    return named


def _share_files(one: Session, other: Session) -> bool:
    """A session at the workspace's root does not work on the builders under it."""
    outer, inner = sorted(f"{session.folder.rstrip('/')}/" for session in (one, other))
    is_inside = inner.startswith(outer) and not inner.removeprefix(outer).startswith(".builders/")
    return is_inside and other.kind != "assistant"


def _subject(session: Session, turn: PastTurn) -> str:
    """It has no time in it, since a question must read the same when it is answered."""
    ending = "" if turn.ending.kind == "answered" else f"{turn.ending.kind} "
    of = f" of {code(session.name)}" if session.name else ""
    return f"the {ending}turn “{plain(turn.prompt, 60)}”{of}"


def _lines(target: Target, plan: Plan) -> list[str]:
    lines, turn = [*plan.effects, *plan.kept], target.turn
    if target.id == turn.id:
        lines += plan.out_of_sight(file.path for file in turn.changes)
        if commands := [code(command, 50) for command in commands_beyond_git(turn)]:
            lines.append(f"What {first_few(commands, 2)} did out of git's sight stays")
    return lines


def _listed(lines: Sequence[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _why_unlogged(turn: PastTurn) -> str:
    what = name_files([file.path for file in turn.changes]) or "what it did"
    return f"No snapshot holds {what}. They last a week, and leave out what git ignores. Ask the agent to revert it."


def _heading(wish: _Wish, target: Target) -> str:
    return f"I did not {'put back' if target.puts_back else 'undo'} {_subject(wish.session, target.turn)}."


def _before(target: Target, found: Sequence[Target]) -> PastTurn | None:
    standing = [each.turn for each in found if each.is_logged and each.is_sure and not each.puts_back]
    earlier = [turn for turn in standing if turn.ended_at < target.turn.ended_at]
    return max(earlier, key=lambda turn: turn.ended_at, default=None)


def _refusal(wish: _Wish, target: Target, found: Sequence[Target], why: str) -> Card:
    """With the way to the turn before, which that one would otherwise hide."""
    card = Card(kind="error", text=paragraphs(_heading(wish, target), why))
    if not (earlier := _before(target, found)):
        return card
    command = wish.command(earlier.id)
    footer = f"{_FURTHER}, “{plain(earlier.prompt, 60)}”, with {code('!' + command)}"
    return card.but(footer=footer, actions=(Action(label=_FURTHER, command=command),))


def _in_doubt(wish: _Wish, target: Target, plan: Plan) -> Card:
    command = f"{wish.command(target.turn.id, puts_back=target.puts_back)} anyway"
    return Card(
        kind="error",
        text=paragraphs(_heading(wish, target), *plan.doubts),
        footer=f"Show it anyway, and then decide: {code('!' + command)}",
        actions=(Action(label="Show it anyway", command=command),),
    )
