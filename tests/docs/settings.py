"""The tables of settings.md, from the settings' models."""

import json
from collections.abc import Iterator
from typing import get_args, get_origin

from pydantic import BaseModel

from gateway.config.fields import named_tables
from gateway.contracts.settings import Settings
from tests.docs.pages import published, see_also, table


def settings() -> Iterator[str]:
    yield from _section("", Settings, "")
    for name, adapter in published("patchbay.adapters").items():
        yield from _section(name, adapter.settings, "")


def _section(path, model, about) -> Iterator[str]:
    if named := named_tables(model):
        yield from _section(f"{path}.NAME", named, about)
        return
    rows, inner = [], []
    for key, field in model.model_fields.items():
        name = f"{path}.{key}".lstrip(".")
        assert field.description, f"Give the setting {name} a Field(description=...)."
        kinds = (field.annotation, *get_args(field.annotation))
        if section := next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)), None):
            inner += _section(name + ".NAME" * (get_origin(field.annotation) is dict), section, field.description)
        else:
            rows.append((f"`{key}`", _default(field), field.description))
    yield f"## `[{path}]`" if path else "## General"
    yield f"{about} {see_also(path.removesuffix('.NAME'))}".strip()
    yield table(("Key", "Default", "Meaning"), rows)
    yield from inner


def _default(field):
    if field.is_required():
        return "Required"
    return "" if field.default_factory or field.default in (None, "", ()) else f"`{json.dumps(field.default)}`"
