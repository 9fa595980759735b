"""Logging an agent in to its model's provider. The agent keeps the login, and Patchbay only passes it on."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Literal

from bindings.records import Text, Value
from gateway.contracts.checks import Finding

TIME_IN_THE_BROWSER = 240
"""Limit (install, seconds): How long a login waits for the person to finish in the browser."""


class LoginOption(Value):
    label: Text
    value: str


class LoginCondition(Value):
    """On the answer to an earlier question."""

    name: str
    value: str
    is_equal: bool


class LoginQuestion(Value):
    name: str
    text: Text
    example: Text = ""
    options: tuple[LoginOption, ...] = ()
    """Without any, the answer is typed."""
    only_if: LoginCondition | None = None


class LoginMethod(Value):
    id: str
    provider: Text
    label: Text
    questions: tuple[LoginQuestion, ...] = ()
    takes_key: bool = False


class LoginStep(Value):
    """What the person does after a login has begun."""

    then: Literal["finish", "code", "check"] = "finish"
    """`finish` waits for the provider. `code` finishes with what the page shows. With `check`, they do it all."""
    text: Text = ""
    """Markdown."""
    url: str = ""
    """A page to open."""
    command: Text = ""
    """A line for a shell on the gateway's machine."""


class LoginState(Value):
    state: Literal["works", "missing", "unknown"]
    text: Text
    """Markdown."""


def judged(findings: Sequence[Finding]) -> LoginState:
    """From the doctor's trials of the models."""
    states, text = {each.state for each in findings}, " ".join(dict.fromkeys(each.text for each in findings))
    return LoginState(
        state="missing" if "fault" in states else "unknown" if "warning" in states else "works", text=text
    )


class Login(ABC):
    """Every call may raise Refused or Unavailable. `folder` is the workspace, which can have providers of its own."""

    @abstractmethod
    async def check(self, folder: str) -> LoginState:
        """Only a provider knows, so it costs a short prompt."""

    @abstractmethod
    async def methods(self, folder: str) -> list[LoginMethod]:
        """The likeliest first."""

    @abstractmethod
    async def begin(self, folder: str, method: LoginMethod, answers: Mapping[str, str], key: str) -> LoginStep: ...

    @abstractmethod
    async def finish(self, folder: str, method: LoginMethod, code: str) -> LoginState:
        """Puts the login to use, and tries it."""
