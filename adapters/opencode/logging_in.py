"""Logging OpenCode in to a provider, through the routes that its own interface uses."""

import asyncio
from collections.abc import Mapping
from urllib.parse import quote

from adapters.opencode.client import Client, Json
from adapters.opencode.logins import is_anonymous, try_login
from gateway.contracts.errors import Refused
from gateway.contracts.login import (
    TIME_IN_THE_BROWSER,
    Login,
    LoginCondition,
    LoginMethod,
    LoginOption,
    LoginQuestion,
    LoginState,
    LoginStep,
    judged,
)
from gateway.toolkit.markdown import code, plain

LIKELIEST = ("anthropic", "openai", "github-copilot", "google", "openrouter", "opencode")
_BY_KEY = [{"type": "api", "label": "API key"}]
_TRY_ANOTHER = "Log in again, or to another provider"


class OpenCodeLogin(Login):
    def __init__(self, client: Client) -> None:
        self._client, self._reloading = client, asyncio.Lock()
        self._reloaded: set[str] | None = None
        """The folders that have the last login, if there was one."""
        self._methods: list[LoginMethod] = []

    def note_change(self) -> None:
        """A login is new, or may soon be: one that was refused can be renewed by hand or through another replica."""
        self._reloaded = set()

    async def bring_to(self, folder: str) -> bool:
        """OpenCode reads a key once, when it loads a folder. False while work there keeps that from being redone."""
        if self._reloaded is None or folder in self._reloaded:
            return True
        async with self._reloading:
            if folder not in (reloaded := self._reloaded) and await self._client.unload(folder):
                reloaded.add(folder)
            return folder in reloaded

    async def check(self, folder: str) -> LoginState:
        await self.bring_to(folder)
        providers = (await self._client.get("/config/providers", folder))["providers"]
        if not providers:
            return LoginState(state="missing", text="OpenCode has no model, since nobody is logged in to a provider.")
        if is_anonymous(providers):
            return LoginState(state="missing", text="Nobody is logged in, so code goes to OpenCode's free models.")
        default = (await self._client.get("/config", folder)).get("model") or ""
        if default and default.partition("/")[0] not in (provider["id"] for provider in providers):
            return LoginState(state="missing", text=f"Nobody is logged in for {code(default)}, OpenCode's default.")
        return judged([await try_login(self._client, folder, default, _TRY_ANOTHER)])

    async def methods(self, folder: str) -> list[LoginMethod]:
        if not self._methods:  # the list of providers has megabytes
            known, ways = await self._client.get("/provider", folder), await self._client.get("/provider/auth", folder)
            self._methods = [
                _method(provider, number, way)
                for provider in sorted(known["all"], key=_rank)
                for number, way in enumerate(ways.get(provider["id"]) or _BY_KEY)
            ]
        return self._methods

    async def begin(self, folder: str, method: LoginMethod, answers: Mapping[str, str], key: str) -> LoginStep:
        provider, number = _parts(method)
        if method.takes_key:
            await self._replace_key(folder, provider, answers, key)
            return LoginStep()
        await self.bring_to(folder)  # later, that would make it forget what was begun
        given = await self._oauth(folder, method, "authorize", {"method": number, "inputs": dict(answers)})
        then = "code" if given["method"] == "code" else "finish"
        return LoginStep(then=then, url=given["url"], text=plain(given["instructions"], 1000))

    async def finish(self, folder: str, method: LoginMethod, code: str) -> LoginState:
        provider, number = _parts(method)
        if not method.takes_key:
            await self._oauth(folder, method, "callback", {"method": number} | ({"code": code} if code else {}))
            self.note_change()
        if not await self.bring_to(folder):
            return LoginState(state="unknown", text="OpenCode has it, and uses it once its running turns have ended.")
        return await self._try(folder, provider)

    async def _replace_key(self, folder: str, provider: str, answers: Mapping[str, str], key: str) -> None:
        """OpenCode can try a key only in place of the last, of which its owner may have no copy."""
        self.note_change()
        is_idle = await self.bring_to(folder)
        providers = (await self._client.get("/config/providers", folder))["providers"]
        held: Json = next((each for each in providers if each["id"] == provider), {})
        if held.get("key") in (None, key) or (await self._try(folder, provider)).state == "missing":
            await self._store_key(folder, provider, answers, key)
            return
        tried = None
        try:
            if is_idle:
                await self._store_key(folder, provider, answers, key)
                tried = await self._try(folder, provider) if await self.bring_to(folder) else None
        finally:
            if is_idle and (not tried or tried.state == "missing"):
                await self._store_key(folder, provider, answers, "" if held["source"] == "env" else held["key"])
        kept = f"OpenCode keeps its key for {plain(held['name'])}, since"
        if not tried:
            raise Refused(f"{kept} a turn runs and the new one cannot be tried. Log in again when that has ended.")
        if tried.state == "missing":
            raise Refused(f"{kept} the new one was refused. Copy it again.")

    async def _store_key(self, folder: str, provider: str, answers: Mapping[str, str], key: str) -> None:
        """With no key, the one in OpenCode's variables counts again."""
        body: Json = {"type": "api", "key": key} | ({"metadata": dict(answers)} if answers else {})
        path = f"/auth/{quote(provider, safe='')}"
        await self._client.call("PUT" if key else "DELETE", path, folder, body if key else None)
        self.note_change()

    async def _try(self, folder: str, provider: str) -> LoginState:
        usual = (await self._client.get("/config/providers", folder))["default"].get(provider)
        default = (await self._client.get("/config", folder)).get("model") or ""
        if not usual:
            return LoginState(state="unknown", text="OpenCode has it, but no model of that provider. See `!model`.")
        is_default = default.partition("/")[0] == provider
        model = default if is_default else f"{provider}/{usual}"
        tried = judged([await try_login(self._client, folder, model, _TRY_ANOTHER)])
        if is_default or tried.state != "works":
            return tried
        return tried.but(text=f"{tried.text} To be sure of a session's model, send {code(f'!model {model}', 200)}.")

    async def _oauth(self, folder: str, method: LoginMethod, route: str, body: Json) -> Json:
        path, name = f"/provider/{quote(_parts(method)[0], safe='')}/oauth/{route}", plain(method.provider)
        try:
            async with asyncio.timeout(TIME_IN_THE_BROWSER):
                given = (await self._client.call("POST", path, folder, body, patience=None)).json()
        except TimeoutError:
            raise Refused(f"The login to {name} was not finished in time. Log in again.") from None
        except Refused as error:
            cause = str(error).removeprefix("OpenCode refused that: ").partition(". Try again")[0]
            said = "" if cause.startswith("HTTP ") else f": {cause}"
            raise Refused(f"The login to {name} did not go through{said}. Log in again, or in another way.") from None
        return given if isinstance(given, dict) else {}


def _rank(provider: Json) -> tuple[bool, int, str]:
    """Those in the person's own configuration come first."""
    place = LIKELIEST.index(provider["id"]) if provider["id"] in LIKELIEST else len(LIKELIEST)
    return provider.get("source") != "config", place, provider["name"].lower()


def _method(provider: Json, number: int, way: Json) -> LoginMethod:
    questions = tuple(map(_question, way.get("prompts") or ()))
    id, takes_key = f"{provider['id']} {number}", way["type"] == "api"
    return LoginMethod(id=id, provider=provider["name"], label=way["label"], questions=questions, takes_key=takes_key)


def _parts(method: LoginMethod) -> tuple[str, int]:
    provider, _, number = method.id.rpartition(" ")
    return provider, int(number)


def _question(prompt: Json) -> LoginQuestion:
    when = prompt.get("when")
    return LoginQuestion(
        name=prompt["key"],
        text=prompt["message"],
        example=prompt.get("placeholder", ""),
        options=tuple(LoginOption(label=each["label"], value=each["value"]) for each in prompt.get("options", ())),
        only_if=LoginCondition(name=when["key"], value=when["value"], is_equal=when["op"] == "eq") if when else None,
    )
