"""Changing the settings file and the `.env` beside it, keeping all else that is there."""

import io
import os
import tempfile
import textwrap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import tomlkit
from dotenv.parser import parse_stream
from pydantic import SecretStr
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Table

from gateway.cli.fields import Keys, field_at, is_secret, typed
from gateway.config.loading import PREFIX, Survey, is_table_of_variables, survey
from gateway.config.protected import protect
from gateway.contracts.errors import Refused
from gateway.contracts.typed import spelled
from gateway.toolkit.local_files import read_text, rewrite
from gateway.toolkit.prompting import tell

Changes = Mapping[str, object]
"""Nested as the settings are. Tables are merged, and None removes a key."""

SETTINGS_HEADER = """\
# Patchbay's settings. Secrets are in the .env beside this file.
# Edit them here or with `patchbay setup`, and check them with `patchbay doctor`.
"""
SECRETS_HEADER = "# The secrets that go with the settings file beside this one. Keep it to yourself.\n"


def require_writable(path: Path) -> None:
    if os.path.exists(path) and not path.is_file():  # noqa: PTH110 - pathlib's raises in a folder that we may not read
        raise Refused(f"{path} cannot hold settings. Name a file with --config.")
    nearest = next(each for each in (path, *path.parents) if os.path.exists(each))  # noqa: PTH110
    if not os.access(nearest, os.W_OK) or not os.access(path.parent if nearest == path else nearest, os.W_OK):
        raise Refused(f"Cannot save the settings in {path}: it is read-only. Choose another with --config.")


def save(path: Path, changes: Changes) -> None:
    require_writable(path)
    secrets = _secrets_file(path, changes)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        if _has_secrets(changes):
            secrets.touch(mode=0o600)
            secrets.chmod(0o600)
    except OSError as error:
        raise Refused(f"Cannot save the settings in {path}: {error.strerror}. Choose another with --config.") from error
    if secrets.is_file():
        rewrite(secrets, partial(_in_its_own_style, _edit_secrets, changes))
    try:
        rewrite(path, partial(_in_its_own_style, _edit_settings, changes))
    except TOMLKitError as error:
        raise Refused(f"{path} is not valid TOML: {error}. Mend that first.") from None


def preview(path: Path, changes: Changes) -> Survey:
    """What the settings would be with those changes, which are made on a copy."""
    with tempfile.TemporaryDirectory(prefix="patchbay-") as folder, _not_overruled(changes):
        for original in (path, _secrets_file(path, changes)):
            if original.is_file():
                Path(folder, original.name).write_bytes(read_text(original).encode())

        def truly(words: object) -> str:
            return str(words).replace(folder, str(path.parent))

        try:
            save(copy := Path(folder, path.name), changes)
            found = survey(copy)
        except Refused as error:
            raise Refused(truly(error)) from None
    problems = {name: truly(each) for name, each in found.problems.items()}
    return Survey(protect(replace(found.config, path=path)), problems)


@contextmanager
def _not_overruled(changes: Changes) -> Iterator[None]:
    """Or a variable would be checked in place of the value that is saved."""
    changed = {variable(keys) for keys, value in leaves(changes) if value is not None}
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.upper() in changed}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _secrets_file(path: Path, changes: Changes) -> Path:
    """A password manager may serve it as a pipe, and a virtual environment often has its name."""
    secrets = path.parent / ".env"
    if _has_secrets(changes) and secrets.exists() and not secrets.is_file():
        raise Refused(f"{secrets} is not a plain file, so it cannot take secrets. Move it, or use another --config.")
    return secrets


def _has_secrets(changes: Changes) -> bool:
    return any(is_secret(keys) and value is not None for keys, value in leaves(changes))


def warn_if_overruled(changes: Changes) -> None:
    environment = {name.upper(): value.strip() for name, value in os.environ.items() if value}
    for keys, value in leaves(changes):
        if (name := variable(keys)) in environment and typed(keys, environment[name]) != value:
            tell("warning", f"The variable `{name}` wins over what was saved. Unset it.")


def leaves(changes: Changes, within: Keys = ()) -> Iterator[tuple[Keys, object]]:
    for key, value in changes.items():
        if isinstance(value, Mapping):
            yield from leaves(value, (*within, key))
        else:
            yield (*within, key), revealed(value)


def revealed(value: object) -> object:
    return value.get_secret_value() if isinstance(value, SecretStr) else value


def variable(keys: Keys) -> str:
    return PREFIX + "__".join(keys).upper()


def _in_its_own_style(edit: Callable[[str, Changes], str], changes: Changes, text: str) -> str:
    plain = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if (edited := edit(plain, changes)) == plain:
        return text
    return "\ufeff" * text.startswith("\ufeff") + (edited.replace("\n", "\r\n") if "\r\n" in text else edited)


def _edit_secrets(text: str, changes: Changes) -> str:
    """A line for a setting that is no secret goes, since it would win over the settings file."""
    for keys, value in leaves(changes):
        name, line, kept = variable(keys), _secret_line(keys, value), []
        comment = _comment(keys)
        for entry in parse_stream(io.StringIO(text)):
            key, original = (entry.key or "").upper(), entry.original.string
            if key != name and not key.startswith(f"{name}__"):
                kept.append(original)
            elif line:
                kept.append(original[: len(original) - len(original.lstrip())] + line)
                comment = line = ""
        text = "".join(kept)
        if line:
            text = (text.rstrip("\n") + "\n" if text.strip() else SECRETS_HEADER) + f"\n{comment}{line}"
    return text


def _secret_line(keys: Keys, value: object) -> str:
    if value is None or not is_secret(keys):
        return ""
    if "${" in str(value):
        raise Refused(f"{'.'.join(keys)} has ${{ in it, which a .env takes for a variable. Choose one without.")
    escaped = str(value).replace("\\", "\\\\").replace("'", "\\'")
    name = f"{variable(keys[:-1])}__{keys[-1]}" if is_table_of_variables(keys[:-1]) else variable(keys)
    return f"{name}='{escaped}'\n"


def _edit_settings(text: str, changes: Changes) -> str:
    text = text if text.strip() else SETTINGS_HEADER
    document = tomlkit.parse(text if text.endswith("\n") else f"{text}\n")
    _merge(document, changes, ())
    return tomlkit.dumps(document)


def _merge(table: Any, changes: Changes, within: Keys) -> None:
    takes_comments = isinstance(table, Table | tomlkit.TOMLDocument)
    for name, value in changes.items():
        keys = (*within, name)
        spellings = () if is_table_of_variables(within) else table
        key = next((each for each in spellings if spelled(each) == name), name)
        if isinstance(value, Mapping):
            if not isinstance(table.get(key), Mapping):
                table[key] = _new_table(keys, value) if takes_comments else {}
            _merge(table[key], value, keys)
            if not table[key] and isinstance(table[key], Table) and table[key].is_super_table():
                table[key] = _new_table(keys, {})  # it was only implied by what it held, and must stay turned on
        elif value is None or is_secret(keys):
            table.pop(key, None)
        elif key in table or not takes_comments:
            table[key] = value
        else:
            table[key] = item = tomlkit.item(value)
            item.trivia.indent = ("" if within else "\n") + _comment(keys)


def _new_table(keys: Keys, changes: Changes) -> Table:
    kept = {name: value for name, value in changes.items() if value is not None}
    holds_only_tables = bool(kept) and all(isinstance(value, Mapping) for value in kept.values())
    table = tomlkit.table(is_super_table=holds_only_tables)
    if not holds_only_tables:
        table.trivia.indent = "\n" + _comment(keys)
        if secrets := [name for name in kept if is_secret((*keys, name))]:
            table.comment(f"in .env: {', '.join(secrets)}")
    return table


def _comment(keys: Keys) -> str:
    field = None if is_table_of_variables(keys[:-1]) else field_at(keys)
    return "".join(f"# {line}\n" for line in textwrap.wrap((field and field.description) or "", 78))
