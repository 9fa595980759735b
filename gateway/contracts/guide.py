"""An adapter's part of `patchbay setup`. It talks to the person through `gateway.toolkit.prompting`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from gateway.contracts.settings import Settings


@dataclass(frozen=True)
class FoundAgent:
    """One that is installed on this machine, and that a table in its adapter's section would add."""

    name: str
    label: str
    table: Mapping[str, object]
    lacks: str = ""
    """Markdown: what to do first, if it cannot be added yet."""

    def is_in(self, section: object) -> bool:
        """The section is as it is written. The agent may have another name there."""
        tables = section if isinstance(section, Mapping) else {}
        same = (
            isinstance(it, Mapping) and all(it.get(k) == v for k, v in self.table.items()) for it in tables.values()
        )
        return self.name in tables or any(same)


@dataclass(frozen=True)
class Guide:
    title: str
    purpose: str
    """One sentence, for someone who has to decide whether they want it."""
    ask: Callable[[Mapping[str, Any], Settings], dict[str, object]]
    """Given its section as it is written, which may be empty or wrong, it returns what to change there.

    None removes a key. Secrets go to the `.env`.
    """
    finish: Callable[[Any, Settings], None] = lambda _section, _settings: None
    """Given the section once it is saved and its programs are installed."""
    is_chat: bool = False
    """People write to it, so they need a pairing code."""
