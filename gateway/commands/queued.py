"""Commands that change when a queued prompt runs."""

from bindings.sessions import Session
from gateway.commands.session_names import SessionNames, choose
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.sessions import cards
from gateway.sessions.backlog import Backlog
from gateway.sessions.finder import SessionFinder
from gateway.sessions.queue import TurnQueue
from gateway.sessions.turn import HANDLE, Turn
from gateway.state.outbox import Outbox
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.wording import count


class QueuedCommands(Component):
    _outbox: Outbox
    _queue: TurnQueue
    _backlog: Backlog
    _finder: SessionFinder
    _names: SessionNames

    def commands(self) -> list[Command]:
        return [
            Command("now", "Send your latest queued prompt into the running turn", self.now, "[NAME]", "member"),
            Command("skip", "Leave an unfinished turn, and run the prompts behind it", self.skip, "[NAME]", "member"),
        ]

    async def now(self, call: Call) -> Card | None:
        session, turn_id = await self._meant(call, "Add nothing but a name. To send new words, use `!steer TEXT`.")
        turns = await self._queue.turns(session)
        turn = await self._chosen(call, turns, turn_id)
        if turn.person != call.person.id and call.person.role != "owner":
            raise Refused(f"That prompt is from {plain(turn.author)}. Ask them, or an owner, to send it now.")
        if turn.hurried or turn.steers or (turn == turns[0] and not turn.parked_by):
            return Card(text="That prompt is already as far ahead as it can go.")
        others = [each for each in turns if each != turn]
        passed = (each for each in others if each.parked_by or not (each == turns[0] or each.hurried or each.steers))
        self._queue.expect_at(call.tx, session, 0, turns[0])
        is_alone = bool(turns[0].parked_by)
        self._queue.move(call.tx, session, turn, next(passed, None), parked_by="", hurried=True, steers=not is_alone)
        if turn.origin:
            self._outbox.amend(call.tx, turn.envelope("status", turn.origin), cards.starting_card(turn))
        return None if call.conversation == turn.origin else Card(text="Sending it now.")

    async def skip(self, call: Call) -> Card:
        session, turn_id = await self._meant(call, "Add nothing but a name. See what waits with `!queue`.")
        turns = await self._queue.turns(session)
        parked = [turn for turn in turns if turn.parked_by]
        if not parked:
            raise Refused("No prompt waits behind an unfinished turn. See the queue with `!queue`.")
        if turn_id and all(turn.parked_by != turn_id for turn in parked):
            command = code(f"!skip {session.name}".strip())
            raise Refused(f"Another turn has been left unfinished since. To go on without that too, use {command}.")
        self._backlog.release(call.tx, session, turns)
        return Card(text=f"▶️ Going on with {count(len(parked), 'queued prompt')}.")

    async def _meant(self, call: Call, if_no_name: str) -> tuple[Session, str]:
        """The session, and the turn that a button names."""
        if button := HANDLE.match(call.text):
            if session := await self._finder.by_key(call, button[1], "member"):
                return session, button[2]
            raise Refused("That session is long over. Send a new prompt.")
        if called := await self._names.called(call, call.text):
            return called, ""
        if call.text.strip(".! ").lower() not in ("", "it", "please"):
            raise Refused(f"No session is called {code(call.text, 60)}. {if_no_name}")
        if others := await self._names.only_others_work(call):
            return choose(call, others, "Whose queue?"), ""
        return (await self._finder.here(call, "member"))[1], ""

    async def _chosen(self, call: Call, turns: list[Turn], turn_id: str) -> Turn:
        """That of the button or of the status that is replied to, or else the person's latest."""
        queued = [turn for turn in turns if turn.state == "queued" and not turn.unseen]
        quoted = await self._outbox.quoted_by(call.message) if call.message.reply_to and not turn_id else None
        statuses = {turn.envelope("status", call.conversation).id: turn for turn in queued}
        if quoted and quoted.id in statuses:
            return statuses[quoted.id]
        if turn_id or quoted:
            if named := next((turn for turn in queued if turn.id == turn_id), None):
                return named
            raise Refused("That prompt is no longer queued. See what is with `!queue`.")
        if theirs := [turn for turn in queued if turn.person == call.person.id and not turn.occasion]:
            return max(theirs, key=lambda turn: turn.prompt.at)
        raise Refused("You have no prompt queued here. To tell the agent something mid-turn, use `!steer TEXT`.")
