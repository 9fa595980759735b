"""Comparing OpenClaw's configuration with the list, and making it agree."""

import json
from copy import deepcopy
from typing import Any

import json5

from bindings.openclaw.document import apply, apply_to_value
from bindings.openclaw.plan import Plan
from bindings.projects import ListError, ProjectList
from bindings.records import Value


class SyncResult(Value):
    text: str
    differences: tuple[str, ...] = ()
    by_hand: tuple[str, ...] = ()
    """What still differs in the new text, and what to do about it."""


def drift(config_text: str, projects: ProjectList) -> list[str]:
    """Where the two disagree about chats."""
    plan = Plan(_load(config_text))
    try:
        plan.add_chats(projects)
    except ListError as obstacle:
        plan.by_hand.append(str(obstacle))
    return [*plan.differences, *plan.by_hand]


def sync(config_text: str, projects: ProjectList, url: str) -> SyncResult:
    config = _load(config_text)
    plan = _plan(config, projects, url)
    text = config_text
    for edit in plan.edits:
        text = apply(text, edit)
        apply_to_value(config, deepcopy(edit))
    # As JSON, because NaN differs from itself.
    if plan.edits and json.dumps(_load(text), sort_keys=True) != json.dumps(config, sort_keys=True):
        raise ListError("OpenClaw's configuration cannot be changed safely. Use --print, and change it by hand.")
    return SyncResult(text=text, differences=tuple(plan.differences), by_hand=tuple(plan.by_hand))


def additions(projects: ProjectList, url: str) -> SyncResult:
    """Our part of a configuration that we cannot see."""
    plan = _plan({"agents": {"ownership": "explicit", "entries": {"one": {}, "two": {}}}}, projects, url)
    ours: dict[str, Any] = {}
    for edit in plan.edits:
        apply_to_value(ours, edit)
    return SyncResult(text=json.dumps(ours, indent=2, ensure_ascii=False), by_hand=tuple(plan.by_hand))


def _plan(config: dict[str, Any], projects: ProjectList, url: str) -> Plan:
    plan = Plan(config)
    plan.add_chats(projects)
    plan.add_server(url)
    return plan


def _load(text: str) -> dict[str, Any]:
    try:
        config = json5.loads(text)
    except (ValueError, RecursionError) as error:
        cause = str(error).replace("<string>:", "line ")
        raise ListError(f"OpenClaw's configuration is not valid JSON5 ({cause}). Correct it first.") from error
    if not isinstance(config, dict):
        raise ListError("OpenClaw's configuration must be one object, in { }. Correct it first.")
    return config
