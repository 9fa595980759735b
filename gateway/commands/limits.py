"""What a person can do about a provider's limit."""

from bindings.sessions import Session
from gateway.commands.session_names import SessionNames, choose, no_session_called
from gateway.contracts.cards import Action, Card
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.sessions.finder import SessionFinder
from gateway.sessions.limits import ModelLimits
from gateway.sessions.queue import TurnQueue
from gateway.sessions.turn import HANDLE, Turn
from gateway.toolkit.commands import says_more
from gateway.toolkit.components import Component

MAX_OFFERED = 8


class LimitCommands(Component):
    _queue: TurnQueue
    _limits: ModelLimits
    _finder: SessionFinder
    _names: SessionNames

    def commands(self) -> list[Command]:
        return [Command("retry", "Try a model that is at its limit again now", self.retry, "[NAME]", "member")]

    async def retry(self, call: Call) -> Card:
        session = await self.of_button(call) or await self._meant(call)
        turn, rests = await self._waiting(session), await self._limits.rests(session.agent)
        if (button := HANDLE.match(call.text)) and not (turn and turn.id == button[2]):
            raise Refused("That turn no longer waits. See how it is going with `!status`.")
        models = set((await self._limits.lineup(session, rests)).models) if rests else set()
        models |= {turn.wait.limit.model} if turn and turn.wait else set()
        if not turn and not models & rests.keys():
            raise Refused("No model of this session is at a limit. To pick up unfinished work, use `!continue`.")
        self._limits.lift(call.tx, session.agent, models)
        self._queue.wake(call.tx, session)
        return Card(text="▶️ Trying again now." if turn else "The next prompt tries this session's own model again.")

    async def of_button(self, call: Call) -> Session | None:
        """A button names its session, since the conversation may have moved on."""
        if not (button := HANDLE.match(call.text)):
            return None
        if session := await self._finder.by_key(call, button[1], "member"):
            return session
        raise Refused("That session is long over. Send a new prompt.")

    async def switch(self, call: Call, session: Session, model: str) -> bool:
        """A model that a person chooses is tried, whatever is known of it. True if a waiting turn goes on with it."""
        self._limits.lift(call.tx, session.agent, [model])
        self._queue.wake(call.tx, session)
        return bool(await self._could_switch(session))

    async def offers(self, session: Session, models: list[str]) -> tuple[Action, ...]:
        """Buttons for a turn that waits. A limit often covers a whole provider, so the others' models come first."""
        if not (turn := await self._could_switch(session)):
            return ()
        rests = await self._limits.rests(session.agent)
        limited = {model.partition("/")[0] for model in rests}
        free = sorted((each for each in models if each not in rests), key=lambda it: it.partition("/")[0] in limited)
        return tuple(Action(label=model, command=f"model {turn.handle} {model}") for model in free[:MAX_OFFERED])

    async def _could_switch(self, session: Session) -> Turn | None:
        turn = await self._waiting(session)
        return turn if turn and turn.wait and not turn.wait.limit.is_pinned else None

    async def _waiting(self, session: Session) -> Turn | None:
        head = await self._queue.head(session)
        return head if head and head.wait and head.prompt.kind != "outside" else None

    async def _meant(self, call: Call) -> Session:
        if called := await self._names.called(call, call.text):
            return called
        if says_more(call.text):
            raise no_session_called(call.text)
        if others := await self._names.only_others_work(call):
            return choose(call, others, "Which one should try again?")
        return (await self._finder.here(call, "member"))[1]
