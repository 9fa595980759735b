"""Finding a setting's field by its keys, for its description and its type."""

import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, get_args, get_origin

from pydantic import BaseModel, SecretStr, TypeAdapter
from pydantic.fields import FieldInfo

from gateway.config.loading import installed_adapters, load_adapter
from gateway.contracts.settings import Settings

Keys = tuple[str, ...]


def field_at(keys: Sequence[str]) -> FieldInfo | None:
    """A name that people choose, as in `people.sam`, has its table's field."""
    first, *rest = keys
    field = Settings.model_fields.get(first) or _adapters_field(first)
    for key in rest:
        if not field:
            return None
        if get_origin(field.annotation) is dict:
            field = FieldInfo(annotation=get_args(field.annotation)[1], description=field.description)
        else:
            models = (kind for kind in _kinds(field.annotation) if issubclass(kind, BaseModel))
            field = next((model.model_fields.get(key) for model in models), None)
    return field


def is_secret(keys: Keys) -> bool:
    field = field_at(keys)
    return bool(field and SecretStr in _kinds(field.annotation))


def typed(keys: Keys, text: str) -> object:
    """As a number or a boolean where the setting is one, and as a list where it is written as one."""
    field = field_at(keys)
    with suppress(ValueError):
        if text.startswith("[") and not is_secret(keys):
            return tomllib.loads(f"value = {text}")["value"]
        for kind in (bool, int, float):
            if field and kind in _kinds(field.annotation) and str not in _kinds(field.annotation):
                return TypeAdapter(kind).validate_python(text)
    return text


@cache
def _adapters_field(name: str) -> FieldInfo | None:
    entry = installed_adapters().get(name)
    return FieldInfo(annotation=load_adapter(entry).settings) if entry else None


def _kinds(annotation: Any) -> Iterator[type]:
    if isinstance(annotation, type):
        yield annotation
    for inner in get_args(annotation):
        yield from _kinds(inner)
