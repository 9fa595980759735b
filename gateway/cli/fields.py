"""What the commands that save a setting must know of it: its spelling, its type and whether it is a secret."""

import tomllib
from collections.abc import Iterable
from contextlib import suppress

from pydantic import SecretStr, TypeAdapter

from gateway.config.fields import Keys as Keys
from gateway.config.fields import kinds
from gateway.config.loading import field_at as field_at
from gateway.config.loading import is_table_of_variables
from gateway.contracts.typed import spelled
from gateway.toolkit.secret_values import names_a_secret


def keys_of(parts: Iterable[str], delimiter: str) -> Keys:
    """As they are kept. The name of another program's variable stays as it was typed, delimiters and all."""
    keys: Keys = ()
    rest = list(parts)
    while rest and not is_table_of_variables(keys):
        keys = (*keys, spelled(rest.pop(0)))
    return (*keys, delimiter.join(rest).strip()) if rest else keys


def is_secret(keys: Keys) -> bool:
    if is_table_of_variables(keys[:-1]):
        return names_a_secret(keys[-1])
    field = field_at(keys)
    return bool(field and SecretStr in kinds(field.annotation))


def typed(keys: Keys, text: str) -> object:
    """As a number or a boolean where the setting is one, and as a list where it is written as one."""
    field = field_at(keys)
    with suppress(ValueError):
        if text.startswith("[") and not is_secret(keys) and not is_table_of_variables(keys[:-1]):
            return tomllib.loads(f"value = {text}")["value"]
        for kind in (bool, int, float):
            if field and kind in kinds(field.annotation) and str not in kinds(field.annotation):
                return TypeAdapter(kind).validate_python(text)
    return text
