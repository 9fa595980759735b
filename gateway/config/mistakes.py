"""Checking settings against their models, and putting each mistake in words that say what to write instead."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from gateway.config.fields import field_in, model_of, named_tables
from gateway.contracts.errors import Refused
from gateway.contracts.settings import PersonSettings, Section, Settings

S = TypeVar("S", bound=Section)


def checked(
    model: type[S], values: object, source: str, within: tuple[str, ...] = (), also_known: Iterable[str] = ()
) -> S:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = [_describe(problem, model, within, also_known) for problem in error.errors()]
        if any(problem["type"] == "missing" for problem in error.errors()):
            problems.append("Add what is missing, or remove its table.")
        raise Refused(f"In {source}: {' '.join(dict.fromkeys(problems))}") from None


def _describe(problem: ErrorDetails, model: type[BaseModel], within: tuple[str, ...], also_known: Iterable[str]) -> str:
    location = [str(part) for part in problem["loc"]]
    name = ".".join([*within, *location])
    if problem["type"] == "extra_forbidden":
        return unknown(name, [*_keys_at(model, location[:-1]), *(also_known if len(location) == 1 else ())])
    if location[:1] == ["people"] and location[3:] and location[2] not in PersonSettings.model_fields:
        return f"{'.'.join(location[:3])} must be an id in quotes, or a list of them."
    if problem["type"] == "missing":
        return f"{name} is missing."
    if problem["type"] == "model_type" and len(location) == 1 and (named := named_tables(model)):
        if location[0] in named.model_fields:
            return f"[{'.'.join(within)}] needs a name: write [{'.'.join(within)}.NAME] instead."
        if location[0] in Settings.model_fields and not section_at(Settings, location[0]):
            return unknown(name, [])
    if problem["type"] == "string_type":
        return f"{name} must be text in quotes."
    if problem["type"] == "string_too_short":
        return f"{name} is empty. Fill it in, or remove its table."
    if problem["type"] in ("model_type", "dict_type"):
        return f"{name} must be a table: write [{name}] on a line, and its keys below it."
    message = problem["msg"].removeprefix("Value error, ")
    return f"{name}: {message}{'' if message.endswith(('.', '?')) else '.'}"


def _keys_at(model: type[BaseModel], location: list[str]) -> list[str]:
    return list((model_of(field_in(FieldInfo(annotation=model), location)) or model).model_fields)


def section_at(model: type[BaseModel], key: str) -> type[BaseModel] | None:
    field = model.model_fields.get(key)
    kinds = (field.annotation, *get_args(field.annotation)) if field else ()
    return next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)), None)


def unknown(name: str, known: list[str]) -> str:
    table, _, key = name.rpartition(".")
    homes = [
        other for other in Settings.model_fields if (inner := section_at(Settings, other)) and key in inner.model_fields
    ]
    if table and key in Settings.model_fields and not section_at(Settings, key):
        advice = f"Move {key} above the first table."
    elif not table and len(homes) == 1:
        advice = f"Did you mean {key} under [{homes[0]}]?"
    elif nearest := get_close_matches(key, known, n=1):
        advice = f"Did you mean {nearest[0]}?"
    else:
        advice = f"The keys there are {', '.join(known)}."
    return f"{name} is not a setting. {advice}"
