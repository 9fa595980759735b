"""An owner logs an agent in. Keys and codes take no message's road, since that is stored."""

from aiohttp import web

from bindings.store import Store, Transaction
from gateway.contracts.agent import Agent, Choice
from gateway.contracts.api import LoggingIn
from gateway.contracts.errors import Refused
from gateway.contracts.login import Login, LoginMethod, LoginState, LoginStep
from gateway.contracts.people import Person
from gateway.contracts.typed import unwrap
from gateway.sessions.access import require_role
from gateway.sessions.agents import Agents
from gateway.state.audit import Audit
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code
from gateway.toolkit.masking import Masker


class Logins(Component):
    _agents: Agents
    _mask: Masker
    _audit: Audit
    _store: Store

    async def agents(self, _: web.Request, person: Person) -> list[Choice]:
        require_role(person, "owner")
        return [Choice(name=each.name, description=each.label) for each in self._agents.choosable if each.login]

    async def methods(self, request: web.Request, person: Person) -> list[LoginMethod]:
        _, login, folder = await self._of(person, request.query.get("agent", ""))
        return await login.methods(folder)

    async def check(self, request: web.Request, person: Person) -> LoginState:
        _, login, folder = await self._of(person, request.query.get("agent", ""))
        return self._mask(await login.check(folder))

    async def begin(self, request: web.Request, person: Person) -> LoginStep:
        given = LoggingIn.model_validate_json(await request.read())
        agent, login, folder = await self._of(person, given.agent)
        method = await _method(agent, login, folder, given.method)
        key = self._concealed(given.secret, "key") if method.takes_key else ""
        step = await login.begin(folder, method, {name: unwrap(each) for name, each in given.answers.items()}, key)
        if step.url and not step.url.lower().startswith(("https://", "http://")):  # a client would open it
            raise Refused(f"{agent.label} gave no web address to log in at. Choose another way.")
        self._audit.note(tx := Transaction(), person.name, f"began a login of {agent.label}: {method.provider}")
        await self._store.commit(tx)
        return step

    async def finish(self, request: web.Request, person: Person) -> LoginState:
        given = LoggingIn.model_validate_json(await request.read())
        agent, login, folder = await self._of(person, given.agent)
        method = await _method(agent, login, folder, given.method)
        return self._mask(await login.finish(folder, method, given.secret and self._concealed(given.secret, "code")))

    async def _of(self, person: Person, name: str) -> tuple[Agent, Login, str]:
        require_role(person, "owner")
        if not (agent := self._agents.get(name) if name else self._agents.default):
            raise Refused(f"There is no agent called {code(name)}. Choose one that is set up.")
        if not agent.login:
            raise Refused(f"{agent.label} takes no login from here. Log in to it in its own way.")
        return agent, agent.login, await agent.check_folder(self._agents.root)

    def _concealed(self, pasted: str, what: str) -> str:
        """A provider that refuses it may quote it."""
        secret = unwrap(pasted).removeprefix("Bearer ")
        if not (secret and secret.isascii() and secret.isprintable()) or " " in secret:
            raise Refused(f"That is no {what}: it is empty, or has spaces or odd characters. Copy it again.")
        self._mask.add(secret)
        return secret


async def _method(agent: Agent, login: Login, folder: str, id: str) -> LoginMethod:
    if not (found := next((each for each in await login.methods(folder) if each.id == id), None)):
        raise Refused(f"{agent.label} has no such way to log in. Choose one again.")
    return found
