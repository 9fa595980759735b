"""Comparing OpenClaw's configuration with the list, and making it agree."""

import json
from collections.abc import Iterable
from copy import deepcopy
from functools import partial
from typing import Any

import json5

from bindings.openclaw.document import apply, apply_to_value
from bindings.openclaw.plan import Plan
from bindings.openclaw.routes import Peer, Route, Wanted, listed_chats, peer_of, project_of, wanted_routes
from bindings.projects import ListError, ProjectList
from bindings.records import Value


class SyncResult(Value):
    text: str
    differences: tuple[str, ...] = ()
    by_hand: tuple[str, ...] = ()
    """What still differs in the new text, and what to do about it."""


def sync(config_text: str, projects: ProjectList, url: str) -> SyncResult:
    config = _load(config_text)
    return _carry_out(_plan(config, projects, url), config_text, config)


def keep_up(config_text: str, in_force: Iterable[Wanted], projects: ProjectList | None) -> SyncResult:
    """Bind the chats that are in force. The list binds none, and only spares those that `sync` has written.

    Without the list, the bindings of all projects are spared.
    """
    listed, _ = wanted_routes(listed_chats(projects) if projects else ())

    def stays(binding: dict[str, Any]) -> bool:
        if project_of(binding) is None:
            return False
        return not projects or _is_undecided(projects, binding) or _is_in(listed, binding)

    plan = Plan(config := _load(config_text))
    plan.add_chats(in_force, stays)
    return _carry_out(plan, config_text, config)


def is_bound(config_text: str, chats: Iterable[Wanted]) -> list[bool]:
    """For each chat, whether it has the binding that we would write."""
    bindings = _load(config_text).get("bindings")
    found = [each for each in bindings if isinstance(each, dict)] if isinstance(bindings, list) else []
    return [any(_is_in(wanted_routes([chat])[0], each) for each in found) for chat in chats]


def _is_in(routes: dict[Peer, Route], binding: dict[str, Any]) -> bool:
    peer = peer_of(binding)
    return peer in routes and routes[peer].agent == binding.get("agentId")


def _is_undecided(projects: ProjectList, binding: dict[str, Any]) -> bool:
    """The list has no say in it. A typo there must not unbind a chat."""
    return project_of(binding) in {None, *(problem.id for problem in projects.problems if problem.id)}


def _carry_out(plan: Plan, config_text: str, config: dict[str, Any]) -> SyncResult:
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
    plan.add_chats(listed_chats(projects), partial(_is_undecided, projects))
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
