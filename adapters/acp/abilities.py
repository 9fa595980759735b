"""What an agent says that it can do, and what a session of it offers to choose from."""

from dataclasses import dataclass, field

from adapters.acp import known
from adapters.acp.rpc import Json, dig
from gateway.contracts.agent import Choice

COMMANDS_WITHIN = 3
"""Seconds. They are told after the session is open, by an agent that has any."""
_SIGN_OUT = {"login", "logout"}


class Abilities:
    """From its answer to `initialize`. Agents misstate their version, so only capabilities count."""

    def __init__(self, hello: Json) -> None:
        able = hello.get("agentCapabilities")
        self.known = known.by_its_word(dig(hello, "agentInfo", "name"))
        self.version = str(dig(hello, "agentInfo", "version") or "")
        self.sees_images = bool(dig(able, "promptCapabilities", "image"))
        self.steers = bool(dig(hello, "_meta", "steering", "supported"))
        self.takes_a_brief = dig(able, "sessionCapabilities", "systemPrompt") is not None
        self.tells_of_its_login = dig(able, "auth", "status") is not None
        resumes = dig(able, "sessionCapabilities", "resume") is not None  # which spares us the replay
        self.loads_with = "session/resume" if resumes else "session/load" if dig(able, "loadSession") else ""
        methods = hello.get("authMethods") or []
        self.logins: list[Json] = methods
        is_only_way = len(methods) == 1 and methods[0].get("type", "agent") == "agent" and not self.known
        self.own_login: str = methods[0]["id"] if is_only_way else ""
        """Some agents use even a stored login only once they are told to. With several, that is the person's choice."""
        logins = [method for method in methods if method.get("type") == "terminal"]
        self.login_arguments: list[str] | None = (logins[0].get("args") or []) if logins else None


@dataclass
class Selector:
    """A session's mode or model."""

    choices: list[Choice] = field(default_factory=list)
    current: str = ""
    option: str = ""
    """The id of its config option. Without one, it is set through a method of its own."""

    def spelling_of(self, typed: str) -> str:
        """Empty if it is none of the choices."""
        return next((choice.name for choice in self.choices if choice.name.lower() == typed.lower()), "")


@dataclass
class Menu:
    mode: Selector = field(default_factory=Selector)
    model: Selector = field(default_factory=Selector)
    commands: list[Choice] | None = None

    def feed(self, said: Json) -> None:
        """An answer or an update, of which any may tell of these."""
        if modes := dig(said, "modes", "availableModes"):
            self.mode = Selector(_choices(modes, "id"), said["modes"]["currentModeId"])
        if models := dig(said, "models", "availableModels"):
            self.model = Selector(_choices(models, "modelId"), said["models"]["currentModelId"])
        for option in reversed(said.get("configOptions") or ()):  # the first of a kind is the main one
            if (kind := option.get("category") or option["id"]) in ("mode", "model") and option.get("options"):
                values = [value for each in option["options"] for value in each.get("options", [each])]
                setattr(self, kind, Selector(_choices(values, "value"), option["currentValue"], option["id"]))
        self.mode.current = said.get("currentModeId") or self.mode.current
        if (commands := said.get("availableCommands")) is not None:
            self.commands = [each for each in _choices(commands, "name") if _can_be_run_from_chat(each.name)]


def _choices(listed: list[Json], key: str) -> list[Choice]:
    return [Choice(name=each[key], description=each.get("description") or "") for each in listed]


def _can_be_run_from_chat(command: str) -> bool:
    return " " not in command and command not in _SIGN_OUT
