"""OpenCode as an Agent."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress

from adapters.opencode import attachments, wire
from adapters.opencode.catalog import Catalog
from adapters.opencode.client import Client, Json
from adapters.opencode.logging_in import OpenCodeLogin
from adapters.opencode.logins import how_to_renew
from adapters.opencode.reader import SessionReader
from adapters.opencode.rules import SessionRules
from adapters.opencode.runtime import Runtime
from adapters.opencode.settings import Server
from adapters.opencode.stream import EventStream
from adapters.opencode.tools import AssistantTools
from adapters.opencode.transcript import message_id
from bindings.sessions import Session, SessionSummary
from gateway.contracts.agent import Agent, Choice, Prompt, Said, Snapshot
from gateway.contracts.cards import File
from gateway.contracts.errors import Refused, Unavailable, Uncertain
from gateway.contracts.events import Connected, Event, Failed
from gateway.contracts.health import Health
from gateway.contracts.requests import Ask, Decision
from gateway.toolkit.file_links import HOW_TO_SEND
from gateway.toolkit.markdown import paragraphs


class OpenCode(Agent):
    name = "opencode"
    label = "OpenCode"
    tells_repeats = True

    def __init__(
        self, client: Client, runtime: Runtime, settings: Server, server: str = "", *, search: bool = False
    ) -> None:
        """With `search`, assistants may search the web."""
        if server:
            self.name, self.label = f"{self.name}.{server}", f"{self.label} {server}"
        self._client, self._settings, self.fallback = client, settings, settings.fallback
        self._stream = EventStream(client, runtime, settings.stall_after)
        self._reader = SessionReader(client, self._stream)
        self._catalog = Catalog(client, runtime)
        self._tools = AssistantTools(client, settings.callback_url)
        self._rules = SessionRules(client, search=search)
        self.login = self._login = OpenCodeLogin(client)
        self._long_calls: set[asyncio.Task[None]] = set()
        self._loaded: set[str] = set()
        """The folders that were seen to work since the stream opened, and since anything last failed."""

    def health(self) -> Health:
        return self._stream.health

    async def watch(self, emit: Callable[[Event], None]) -> None:
        def pass_on(event: Event) -> None:
            if isinstance(event, Connected | Failed):
                self._loaded.clear()
            emit(Failed(event.session, self._advised(event.error)) if isinstance(event, Failed) else event)

        self._loaded.clear()
        try:
            await self._stream.run(pass_on)
        finally:
            for call in self._long_calls:
                call.cancel()

    async def create(self, session: Session, *, again: bool) -> str:
        metadata = {"patchbay": session.key} | ({"context": session.context_of} if session.context_of else {})
        for existing in await self._client.get("/session", session.folder, roots="true") if again else ():
            if existing.get("metadata") == metadata:
                return str(existing["id"])
        # With a title, OpenCode spends no model call on making one up.
        body: Json = {"title": session.title or "Patchbay", "metadata": metadata}
        if rules := await self._rules.of(session):
            body["permission"] = rules
        return str((await self._client.call("POST", "/session", session.folder, body)).json()["id"])

    async def send(self, session: Session, prompt: Prompt, files: Sequence[File]) -> None:
        await self._login.bring_to(session.folder)
        if session.folder not in self._loaded:
            await self._client.load(session.folder)
            self._loaded.add(session.folder)
            if await self._reader.has(session, prompt):  # that can take long enough for another gateway to send it
                return
        await self._rules.enforce(session)
        body: Json = {"messageID": message_id(prompt)} | ({"agent": session.mode} if session.mode else {})
        parts = [attachments.as_part(file) for file in files]
        if prompt.kind == "compact":
            self._call_without_waiting(session, "summarize", await self._model_in_use(session))
        elif prompt.kind == "command":
            name, _, arguments = prompt.text.partition(" ")
            if "!`" in arguments:  # OpenCode would run what follows as a shell command, without asking
                raise Refused("A command's arguments cannot hold `` !` ``. Leave it out, or send a plain prompt.")
            body |= {"command": name, "arguments": arguments, "parts": parts}
            self._call_without_waiting(session, "command", body | ({"model": session.model} if session.model else {}))
        else:
            parts = [{"type": "text", "text": prompt.text}, *parts] if prompt.text else parts
            # Fixed part ids keep the text from being stored twice if a repeat overtakes a slow first attempt.
            body["parts"] = [part | {"id": f"prt{body['messageID'][3:]}{n:02}"} for n, part in enumerate(parts)]
            body |= {"model": _model(session.model)} if session.model else {}
            brief = paragraphs(session.brief, "" if session.kind in ("assistant", "drafter") else HOW_TO_SEND)
            body |= {"system": brief} if brief else {}
            await self._client.call("POST", f"/session/{session.remote_id}/prompt_async", session.folder, body)

    async def steer(self, session: Session, prompt: Prompt) -> None:
        if not await self._reader.has(session, prompt):
            await self.send(session, prompt, ())
        # Until it is stored, the turn could be taken for finished without it.
        for _ in range(100):
            if await self._reader.has(session, prompt):
                return
            await asyncio.sleep(0.05)
        raise Uncertain("OpenCode has not taken the message yet.")

    async def inspect(self, session: Session, prompt: Prompt) -> Snapshot:
        snapshot = await self._reader.inspect(session, prompt)
        return snapshot.but(error=self._advised(snapshot.error))

    async def stop(self, session: Session) -> None:
        await self._client.call("POST", f"/session/{session.remote_id}/abort", session.folder)

    async def answer(self, session: Session, ask: Ask, decision: Decision) -> None:
        body: Json | None
        if ask.kind == "permission":
            # Never "always": it would cover every session in the folder, and more than the request shows.
            path, body = f"/permission/{ask.id}/reply", {"reply": "once" if decision.accepted else "reject"}
            body |= {"message": decision.reason} if decision.reason else {}
        elif decision.accepted:
            path, body = f"/question/{ask.id}/reply", {"answers": decision.answers}
        else:
            path, body = f"/question/{ask.id}/reject", None
        await self._client.call("POST", path, session.folder, body)

    def accept(self, file: File) -> File:
        return attachments.accept(file)

    async def join(self, session: Session) -> str:
        return await self._reader.join(session)

    async def outside_prompt(self, session: Session) -> Prompt | None:
        return await self._reader.outside_prompt(session)

    async def has_tools(self, session: Session) -> bool:
        await self._login.bring_to(session.folder)  # which drops them
        return await self._tools.are_connected(session)

    async def give_tools(self, session: Session, gateway_url: str, token: str) -> None:
        await self._tools.connect(session, gateway_url, token)

    async def transcript(self, session: Session) -> list[Said]:
        return await self._reader.transcript(session)

    async def check_folder(self, folder: str) -> str:
        return await self._catalog.check_folder(folder)

    async def sessions(self, since: float = 0, folder: str = "") -> list[SessionSummary]:
        return await self._catalog.sessions(since, folder)

    async def models(self, folder: str) -> list[Choice]:
        await self._login.bring_to(folder)
        return await self._catalog.models(folder)

    async def default_model(self, session: Session) -> str:
        return await self._catalog.default_model(session)

    async def modes(self, folder: str) -> list[Choice]:
        return await self._catalog.modes(folder)

    async def commands(self, folder: str) -> list[Choice]:
        return await self._catalog.commands(folder)

    async def warnings(self, folder: str) -> list[str]:
        return await self._catalog.warnings(folder)

    def _advised(self, error: str) -> str:
        """The command that renews a login depends on which program runs, and where."""
        if wire.LOG_IN not in error:
            return error
        self._login.note_change()
        return error.replace(wire.LOG_IN, how_to_renew(self._settings))

    async def _model_in_use(self, session: Session) -> Json:
        if session.model:
            return _model(session.model)
        if not (last := (await self._client.get(f"/session/{session.remote_id}", session.folder)).get("model")):
            raise Refused("There is nothing to compact yet. Send a prompt first.")
        return {"providerID": last["providerID"], "modelID": last["id"]}

    def _call_without_waiting(self, session: Session, route: str, body: Json) -> None:
        """These routes answer only when the work is over. It goes on if the connection is lost."""

        async def call() -> None:
            try:
                with suppress(Unavailable):  # the stored messages will tell
                    path = f"/session/{session.remote_id}/{route}"
                    await self._client.call("POST", path, session.folder, body, patience=None)
            except Refused as error:
                self._stream.emit(Failed(session.remote_id, str(error)))

        self._long_calls.add(task := asyncio.create_task(call()))
        task.add_done_callback(self._long_calls.discard)


def _model(name: str) -> Json:
    provider, _, model = name.partition("/")
    return {"providerID": provider, "modelID": model}
