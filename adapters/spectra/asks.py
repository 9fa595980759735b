"""Spectra's questions and permission prompts as ordinary requests, and the way back for each decision."""

import json
from contextlib import suppress

from adapters.spectra import wire
from adapters.spectra.api import Api
from adapters.spectra.settings import SpectraSettings
from bindings.ids import derive_id
from bindings.store import DAY
from gateway.contracts.adapter import Host
from gateway.contracts.cards import Action, Card
from gateway.contracts.errors import Refused, Unavailable, Uncertain
from gateway.contracts.people import Person
from gateway.contracts.requests import Ask, Decision, Option, Question
from gateway.toolkit.markdown import code, plain

KEEP = 90 * DAY
MAX_TRACKED = 1000
"""Limit (spectra): Open requests that are tracked."""


def asks_in(inbox: wire.Inbox) -> dict[str, Ask]:
    """By keys that cover the wording too, so an item that changes, or an id that is used again, is asked anew."""
    asks = [*map(_question, inbox.requests), *map(_permission, inbox.permissions)]
    return {ask.id: ask for ask in map(_keyed, asks[:MAX_TRACKED])}


def _keyed(ask: Ask) -> Ask:
    return ask.but(id=f"{derive_id(ask.model_dump_json(exclude_defaults=True))}:{ask.id}")


def _as_it_is_now(key: str, waiting: dict[str, Ask]) -> Ask | None:
    """The same item, whatever its wording."""
    return next((ask for each, ask in waiting.items() if each.partition(":")[2] == key.partition(":")[2]), None)


def _question(request: wire.HumanRequest) -> Ask:
    text = f"{request.agent} asks: {request.title}" + (f" ({request.body})" if request.body else "")
    options = tuple(Option(label=label) for label in request.options)
    return Ask(id=f"request:{request.id}", kind="question", questions=(Question(text=text, options=options),))


def _permission(prompt: wire.Permission) -> Ask:
    return Ask(
        id=f"permission:{prompt.id}",
        kind="permission",
        title=f"use {code(prompt.tool)} as {code(prompt.agent)} in Spectra",
        tool=prompt.tool,
        targets=tuple(filter(None, [prompt.description, prompt.input])),
    )


class InboxRequests:
    def __init__(self, api: Api, host: Host, settings: SpectraSettings) -> None:
        self._api, self._host, self._settings = api, host, settings

    async def refresh(self) -> wire.Inbox:
        """Bring our requests into line with the inbox. Only the stream's holder calls this."""
        inbox = await self._api.read(wire.INBOX)
        waiting, known = asks_in(inbox), json.loads(await self._host.recall("asked") or "[]")
        for key in set(known) - set(waiting):
            await self._host.withdraw(await self.current_id(key), await self._outcome(key))
        if known != list(waiting):  # noted first, so that none is left open after a crash
            await self._host.remember("asked", json.dumps(list(waiting)), KEEP)
        for ask in waiting.values():
            await self._raise(ask)
        return inbox

    async def answers_to(self, request: wire.HumanRequest) -> tuple[Action, ...]:
        row = await self._host.request_row(await self.current_id(_keyed(_question(request)).id))
        return row.menu or row.actions if row else ()

    async def current_id(self, key: str) -> str:
        """An item is asked afresh, under a new id, each time that Spectra refuses our answer and keeps it open."""
        return f"{await self._host.recall(f'round:{key}') or 0}:{key}"

    async def on_decision(self, ask: Ask, decision: Decision, _: Person) -> None:
        round, key = ask.id.split(":", 1)
        try:
            await self._api.connect()
        except Refused as error:  # such as a wrong token, which says nothing about this answer
            raise Unavailable(str(error)) from error
        try:
            await self._deliver(ask.id, key, decision)
        except Refused as error:
            await self._host.remember(f"round:{key}", str(int(round) + 1), KEEP)
            with suppress(Refused, Unavailable):  # the stream's holder will raise it then
                if again := _as_it_is_now(key, asks_in(await self._api.read(wire.INBOX))):
                    await self._raise(again)
            if self._settings.notifications != "none":
                raise Refused(str(error)) from error  # never as Gone, which nobody would be told of
            # A quiet request has no message beside which the core could say this.
            await self._host.notify(f"refused:{ask.id}", Card(text=f"⚠️ An answer was refused. {error}"))
        await self._host.changed("spectra")

    async def _deliver(self, ask_id: str, key: str, decision: Decision) -> None:
        host, (_, sort, id) = self._host, key.split(":", 2)
        words = ", ".join(decision.answers[0]) if decision.answers else decision.reason
        was_sent = await host.recall(f"sent:{ask_id}") or ""
        # Spectra takes an answer by id alone, and a change of wording can be missed while the answer waits.
        now = _as_it_is_now(key, asks_in(await self._api.read(wire.INBOX)))
        if now and now.id != key:
            raise Refused("It has changed in Spectra since it was shown, so it is asked anew.")
        if not now:
            if not was_sent or (sort == "request" and not await self._was_taken(id, decision, words)):
                raise Refused(f"It was settled first. {await self._outcome(key)}")
            if sort == "permission":
                text = f"⚠️ Spectra's reply to your verdict on {code(id)} was lost, and the prompt has closed."
                card = Card(text=f"{text} Another verdict may have come first: see `!spectra log`.")
                await host.notify(f"doubt:{ask_id}", card)
            return
        await host.remember(f"sent:{ask_id}", "1", KEEP)
        try:
            if sort == "permission":
                await self._api.send(wire.VERDICT, body=wire.verdict(id, decision.accepted, words))
            else:
                transition = "complete" if decision.accepted else "cancel"
                await self._api.send(wire.MOVE_TASK, id, transition, body=wire.moving(transition, words))
        except Unavailable as error:
            if not isinstance(error, Uncertain):
                await host.remember(f"sent:{ask_id}", was_sent, KEEP)
            raise

    async def _was_taken(self, id: str, decision: Decision, words: str) -> bool:
        task = await self._api.read(wire.TASK, id)
        return task.result == self._host.mask(words) if decision.accepted else task.ending == "cancelled"

    async def _raise(self, ask: Ask) -> None:
        ask = ask.but(id=await self.current_id(ask.id))
        await self._host.ask(ask, role=self._settings.act, quiet=self._settings.notifications == "none")

    async def _outcome(self, key: str) -> str:
        _, sort, id = key.split(":", 2)
        with suppress(Refused):
            task = await self._api.read(wire.TASK, id) if sort == "request" else None
            if task and task.ending == "done":
                return f"✅ Answered in Spectra: {plain(task.result)}"
            if task and task.ending == "cancelled":
                return "🚫 Cancelled in Spectra"
        return "No longer open in Spectra"
