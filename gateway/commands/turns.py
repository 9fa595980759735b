"""Commands about the work in a session's queue."""

from functools import partial

from bindings.sessions import KEEP_UNUSED, Session
from bindings.store import Store
from gateway.commands.session_names import SessionNames, choose, no_session_called
from gateway.contracts.cards import Action, Card, Row
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.projects.ready.setups import Setups
from gateway.sessions.agents import Agents
from gateway.sessions.finder import SessionFinder
from gateway.sessions.history import History
from gateway.sessions.prompts import CONTINUE, GO_BACK, GO_ON, Prompts
from gateway.sessions.queue import TurnQueue
from gateway.sessions.stopping import NotYet, Stops
from gateway.sessions.turn import HANDLE, Cause, Turn
from gateway.state.inbox import Inbox, InboxEntry
from gateway.toolkit.commands import parse_command, refuse_words, says_more
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import count, dotted, first_argument


class TurnCommands(Component):
    _store: Store
    _mask: Masker
    _agents: Agents
    _inbox: Inbox
    _queue: TurnQueue
    _history: History
    _finder: SessionFinder
    _stops: Stops
    _prompts: Prompts
    _names: SessionNames
    _setups: Setups

    def commands(self) -> list[Command]:
        prompt = partial(Command, role="member", prompts=True)
        return [
            Command(
                "stop", "Stop the agent and drop queued prompts", self.stop, "[NAME]", "member", aliases=("abort",)
            ),
            prompt("reply", "Prompt a session by its name", self.reply, "NAME TEXT"),
            Command("queue", "List the prompts that wait", self.queue, "[NAME]", "viewer"),
            prompt("steer", "Tell the agent something mid-turn", self.steer, "TEXT"),
            prompt("continue", "Pick up interrupted work", self.resume, "[NAME]"),
            prompt("compact", "Summarise the session to free its context", self.compact),
        ]

    async def stop(self, call: Call) -> Card | None:
        called, overtaken = await self._called(call), await self._stops.overtaken_by(call)
        is_bare = not (called or HANDLE.match(call.text))
        if is_bare and not call.message.reply_to:
            self._stops.note(call.tx, call, overtaken, None)
        if is_bare and (others := await self._names.only_others_work(call)):
            # Their work may be long, and this may have been meant for a turn that has just ended.
            commands = [f"stop {session.name}" for session in others]
            return Card(
                text=f"Say which to stop: {' or '.join(code(f'!{command}') for command in commands)}.",
                actions=tuple(Action(label=each.capitalize(), command=each, style="danger") for each in commands),
            )
        if is_bare and overtaken and await self._is_idle(call):
            return await self._stop_what_is_ahead(call, overtaken)
        session, turn_id = (called, "") if called else await self._named(call)
        turns = await self._queue.turns(session)
        position = next((index for index, turn in enumerate(turns) if turn.id == turn_id or not turn_id), None)
        if not turn_id or (position == 0 and not turns[0].parked_by):
            self._stops.note(call.tx, call, overtaken, session)
            self._queue.expect_at(call.tx, session, len(turns), None)  # or one that it overtook could slip in
        if not turn_id and (setup := await self._setups.running(session.name)):
            self._setups.ask_to_stop(call.tx, session.name, call.person.name)
            if not turns:
                return None if call.conversation in setup.places else Card(text="⏹ Stopping its setup.")
        if position is None:
            return Card(kind="error", text="That has already ended.") if turn_id else Card(text="Nothing is running.")

        if position or (turn_id and turns[0].parked_by):  # the button of a queued prompt cancels only that one
            await self._stops.cancel(call.tx, session, position, turns[position], call.person.name)
            return None
        dropped = await self._stops.stop_all(call.tx, session, turns, call.person.name)
        if turns[0].state == "queued":
            return Card(text=f"⏹ Dropped {count(dropped, 'queued prompt')}.")
        if session.agent not in self._agents:
            return Card(text=f"⏹ Its agent, {code(session.agent)}, is no longer set up. It is told if it comes back.")
        named = f" {code(session.name)}" if session.name else ""
        return None if call.conversation in turns[0].places else Card(text=f"⏹ Stopping{named}.")

    async def reply(self, call: Call) -> None:
        """What quoting a named session's message does, for channels that cannot quote."""
        name, text = first_argument(call.text)
        if not text:
            raise Refused("Give the name on the session's messages, then your prompt: `!reply NAME TEXT`.")
        if not (session := await self._finder.by_key(call, name, "member") or await self._names.called(call, name)):
            raise no_session_called(name)
        await self._prompts.forward(call, text, to=session)

    async def queue(self, call: Call) -> Card:
        called = await self._called(call)
        if not called and says_more(call.text):
            raise no_session_called(call.text)
        if not called and (others := await self._names.only_others_work(call)):
            called = choose(call, others, "Whose queue?")
        session = called or (await self._finder.here(call, "viewer"))[1]
        turns = self._mask(tuple(await self._queue.turns(session)))
        if not turns:
            return Card(text="Nothing is running or queued.")
        rows = [
            Row(text=f"{_place(turn)}, from {plain(turn.author)}: {plain(turn.prompt.text, 100)}") for turn in turns
        ]
        footer = code(f"!stop {called.name}" if called else "!stop") + " drops them all"
        if any(turn.parked_by for turn in turns):
            go_on, skip = (code(f"!{verb} {session.name}".strip()) for verb in ("continue", "skip"))
            footer = dotted(
                f"{go_on} finishes the turn that those on hold followed", f"{skip} runs them anyway", footer
            )
        waiting = len(turns) - (turns[0].state != "queued")
        return Card(text=f"{count(waiting, 'prompt')} queued.", rows=tuple(rows), footer=footer)

    async def steer(self, call: Call) -> None:
        if not call.text and call.message.is_only_words:
            raise Refused("Add what the agent should know: `!steer use the v2 API`.")
        others = await self._names.only_others_work(call)
        to = choose(call, others, "Which one should hear that?") if others else None
        await self._prompts.forward(call, call.text, steers=True, to=to)

    async def resume(self, call: Call) -> None:
        called = await self._called(call)
        meant = called or await self._left_unfinished(call)
        session, turn_id = (meant, "") if meant else await self._named(call)
        if turn_id:
            if await self._store.redis.exists(key := f"continued:{turn_id}"):
                raise Refused("That work has been picked up already. See how it is going with `!status`.")
            if await self._has_moved_on(session, turn_id):
                name = plain(session.label, 60)
                call.confirm(f"**{name}** has had another prompt since that turn. Tell it to continue all the same?")
            call.tx.expect("EXISTS", key, equals=0)  # its button can be in several conversations
            call.tx.put(key, "1", KEEP_UNUSED)
        words = "" if called else HANDLE.sub("", call.text).strip()
        text = await self._how_to_go_on(session, turn_id, words)
        await self._prompts.enqueue(session, text, call.person, Cause.of(call), resumes=True)

    async def compact(self, call: Call) -> None:
        refuse_words("compact", call.text)
        _, session = await self._finder.here(call, "member")
        if call.message.attachments:
            raise Refused("`!compact` takes no files. Send it by itself, and the files with a prompt.")
        if not session.remote_id:
            raise Refused("There is nothing to compact yet. Send a prompt first.")
        await self._prompts.forward(call, "", "compact")

    async def _how_to_go_on(self, session: Session, turn_id: str, words: str) -> str:
        last, turns = await self._history.last(session.key), await self._queue.turns(session)
        parked_by = next((turn.parked_by for turn in turns if turn.parked_by), "")
        is_passed = parked_by and last and (last.id != parked_by or not turns[0].parked_by)
        if is_passed and (unfinished := await self._history.turn(session.key, turn_id or parked_by)):
            return paragraphs(f"{GO_BACK} {words}".strip(), unfinished.prompt)
        has_finished = last and last.ending.kind == "answered" and turn_id in ("", last.id)
        return f"{GO_ON if has_finished else CONTINUE} {words}".strip()

    async def _is_idle(self, call: Call) -> bool:
        own = await self._finder.session(call)
        return not (own and await self._queue.turns(own))

    async def _stop_what_is_ahead(self, call: Call, overtaken: list[InboxEntry]) -> Card | None:
        """Each prompt there says that it was dropped. A command there may bring a session that has work to stop."""
        self._stops.note(tx := call.tx.sibling(), call, overtaken, None)
        self._inbox.queue.expect_in(tx, call.conversation.key, overtaken[0].stored)
        await self._store.commit(tx)
        if any(entry.function or parse_command(entry.message.text) for entry in overtaken):
            raise NotYet
        return None

    async def _has_moved_on(self, session: Session, turn_id: str) -> bool:
        """Compacting, which has no text, does not count."""
        past = await self._history.turns(session.key, last=2)
        ended = [turn.id for turn in past if turn.prompt or turn.id == turn_id]
        queued = [turn.id for turn in await self._queue.going(session) if turn.prompt.text]
        return [turn_id, *ended, *queued][-1] != turn_id

    async def _called(self, call: Call) -> Session | None:
        return None if HANDLE.match(call.text) else await self._names.called(call, call.text)

    async def _left_unfinished(self, call: Call) -> Session | None:
        """A builder's ending says to use `!continue`, also in a conversation that is not its own."""
        own = await self._finder.session(call)
        if HANDLE.match(call.text) or (own and own.name):
            return None
        sessions = await self._names.cut_short(call, own)
        return choose(call, sessions, "Which one should continue?") if sessions else None

    async def _named(self, call: Call) -> tuple[Session, str]:
        """A button names its session and turn, since the conversation may have moved on."""
        button = HANDLE.match(call.text)
        if button and (session := await self._finder.by_key(call, button[1], "member")):
            return session, button[2]
        return (await self._finder.here(call, "member"))[1], button[2] if button else ""


def _place(turn: Turn) -> str:
    return "On hold" if turn.parked_by else "Next" if turn.state == "queued" else "Now"
