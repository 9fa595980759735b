"""The disk where agents work, and the means to run our own scripts there, with no model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Script:
    source: str
    """POSIX shell, ours alone. People's text goes in `arguments` or `input`, and arrives exactly as it is."""
    arguments: Sequence[str] = ()
    input: bytes = b""
    seconds: float = 60
    lane: str = ""
    """Whatever still runs in the same folder and lane, left by a gateway that died, is ended first."""


@dataclass(frozen=True)
class Ran:
    code: int
    output: bytes
    errors: str
    """The end of it."""


class Workspace(ABC):
    """Every call may raise Refused or Unavailable. A folder is a full path on that disk."""

    is_local = False
    """It is known to be this machine's."""

    @abstractmethod
    async def run(self, folder: str, script: Script) -> Ran:
        """With an agent's rights, beside any other script. It is ended at its time limit, or if it is cancelled."""

    @abstractmethod
    async def glance(self, folder: str, path: str) -> str:
        """Cheaply, something that changes when the file does. Empty if there is no such file."""

    @abstractmethod
    async def close(self) -> None: ...
