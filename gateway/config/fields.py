"""Finding a setting's field in a section's model, by its keys."""

from collections.abc import Iterator, Sequence
from typing import Any, get_args, get_origin, get_type_hints

from pydantic import BaseModel
from pydantic.fields import FieldInfo

Keys = tuple[str, ...]
VARIABLES = "env"
"""The key of a table of environment variables, if its type is `dict[str, str]`."""


def field_in(field: FieldInfo | None, keys: Sequence[str]) -> FieldInfo | None:
    """A name that people choose, as in `people.sam`, has its table's field."""
    for key in keys:
        if not field:
            return None
        if get_origin(field.annotation) is dict:
            field = FieldInfo(annotation=get_args(field.annotation)[1], description=field.description)
        elif not (model := model_of(field)):
            return None
        elif key in model.model_fields or not (named := named_tables(model)):
            field = model.model_fields.get(key)
        else:
            field = FieldInfo(annotation=named)
    return field


def model_of(field: FieldInfo | None) -> type[BaseModel] | None:
    return next((kind for kind in kinds(field.annotation) if issubclass(kind, BaseModel)), None) if field else None


def named_tables(model: type[BaseModel]) -> type[BaseModel] | None:
    """The model of the tables in it that people name, as in `[acp.NAME]`."""
    if model.model_config.get("extra") != "allow":
        return None
    return model_of(FieldInfo(annotation=get_type_hints(model).get("__pydantic_extra__")))


def kinds(annotation: Any) -> Iterator[type]:
    if isinstance(annotation, type):
        yield annotation
    for inner in get_args(annotation):
        yield from kinds(inner)


def holds_variables(key: str, field: FieldInfo | None) -> bool:
    return key == VARIABLES and field is not None and field.annotation == dict[str, str]
