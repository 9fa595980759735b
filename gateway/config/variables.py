"""Tables of variables for another program, such as `[acp.NAME] env`. Their names keep their case and dashes."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pydantic import BaseModel

from gateway.config.fields import Keys, holds_variables

IsTable = Callable[[Keys], bool]
_ARGUMENT_NAME = re.compile(r"(?<![\w-])([\w-]++)(?:=|\s++(?!-))")
_ARGUMENT_VALUE = re.compile(r"""["']?([^\s"']+)""")
_SECRET_ARGUMENT = re.compile(r"(key|token|secret|password)$", re.IGNORECASE)


def take_tables(values: dict[str, Any], is_table: IsTable, within: Keys = ()) -> dict[Keys, dict[str, Any]]:
    """Removes them from the settings as they are written."""
    taken: dict[Keys, dict[str, Any]] = {}
    for key, value in list(values.items()):
        if isinstance(value, dict):
            keys = (*within, key)
            taken |= {keys: values.pop(key)} if is_table(keys) else take_tables(value, is_table, keys)
    return taken


def put_table(values: dict[str, Any], keys: Keys, table: dict[str, Any]) -> None:
    """Unless a variable has put something else in its way, which is then reported as any other mistake."""
    for key in keys:
        if not isinstance(values := values.setdefault(key, {}), dict):
            return
    values.update(table)


def respelled(table: dict[str, Any], start: str, variables: Iterable[str]) -> dict[str, Any]:
    """One that came from our own variables, which begin with `start`, and so in lower case and split at each `__`."""
    typed = [name[len(start) :] for name in variables if name.upper().startswith(start.upper())]
    found: dict[str, Any] = {}
    for name, value in _joined(table):
        found |= dict.fromkeys([each for each in typed if each.lower() == name] or [name.upper()], value)
    return found


def _joined(table: dict[str, Any], start: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        yield from _joined(value, f"{start}{name}__") if isinstance(value, dict) else [(start + name, value)]


def secrets_among(section: BaseModel) -> Iterator[str]:
    """The values that look like secrets, in all its tables of variables and its commands' arguments."""
    for key, value in section:
        if value and holds_variables(key, type(section).model_fields.get(key)):
            yield from _secrets_in(value)
        if key == "command" and isinstance(value, str):
            yield from _secrets_in(_named_arguments(value))
        for inner in value.values() if isinstance(value, dict) else [value]:
            if isinstance(inner, BaseModel):
                yield from secrets_among(inner)


def _named_arguments(command: str) -> dict[str, str]:
    names = (found for found in _ARGUMENT_NAME.finditer(command) if _SECRET_ARGUMENT.search(found[1]))
    pairs = ((name[1], _ARGUMENT_VALUE.match(command, name.end())) for name in names)
    return {name.strip("-").replace("-", "_"): value[1] for name, value in pairs if value}


def _secrets_in(variables: dict[str, str]) -> list[str]:
    """A hash in a path looks as random as a key does."""
    from gateway.toolkit.secret_values import names_a_secret, secrets_in_file  # most launches need not wait for it

    likely = {name: text for name, text in variables.items() if names_a_secret(name) or not text.startswith("/")}
    return secrets_in_file("\n".join(f"{name}={json.dumps(text, ensure_ascii=False)}" for name, text in likely.items()))
