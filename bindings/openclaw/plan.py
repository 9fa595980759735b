"""What must change in OpenClaw's configuration. Only agents named `patchbay-…`, and their bindings, are ours."""

import json
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from bindings.openclaw.document import Edit
from bindings.openclaw.routes import SILENT_AGENT, Peer, Route, Wanted, is_ours, peer_of, wanted_routes
from bindings.projects import ListError

T = TypeVar("T", dict[str, Any], list[Any])
Stays = Callable[[dict[str, Any]], bool]
"""Whether to keep a binding of ours whose chat is not among those given."""

TOKEN_VARIABLE = "PATCHBAY_MCP_TOKEN"
_NO_TOOLS = {"deny": ["*"]}
_NO_SENDING = {"action": "deny", "match": {"rawKeyPrefix": f"agent:{SILENT_AGENT}:"}}


class UsesInclude(ListError):
    """What we need to see is in another file."""


class Plan:
    def __init__(self, config: dict[str, Any]) -> None:
        self._config = config
        self._newly_bound: set[str] = set()
        self.edits: list[Edit] = []
        self.differences: list[str] = []
        """What the edits put right."""
        self.by_hand: list[str] = []
        """What they cannot."""

    def add_server(self, url: str) -> None:
        place = ("mcp", "servers", "patchbay")
        server = self._section(place, {})
        wanted = {"url": url, "transport": "streamable-http"}
        edits = [Edit("put", (*place, key), value) for key, value in wanted.items() if server.get(key) != value]
        # A token that the person put there stays.
        if "authorization" not in map(str.lower, self._section((*place, "headers"), {})):
            edits.append(Edit("put", (*place, "headers", "Authorization"), f"Bearer ${{{TOKEN_VARIABLE}}}"))
        if edits:
            self._change(f"OpenClaw does not have Patchbay's tools at {url}.", *edits)

    def add_chats(self, chats: Iterable[Wanted], stays: Stays) -> None:
        routes, self.by_hand = wanted_routes(chats)
        try:
            kept, added = self._bindings(routes, stays)
            needed = {binding["agentId"] for binding in kept} | {route.agent for route in added}
            self._agents(needed, {route.agent: route for route in routes.values()})
            self._send_rule(SILENT_AGENT in needed)
        except UsesInclude:
            # With no chats in the list and none of ours in sight, the other file is no concern of ours.
            if routes or self.edits:
                raise

    def _bindings(self, routes: dict[Peer, Route], stays: Stays) -> tuple[list[dict[str, Any]], list[Route]]:
        """Returns those of ours that stay, and the new ones."""
        kept: list[dict[str, Any]] = []
        stale: list[Edit] = []
        first: dict[Peer | None, dict[str, Any]] = {}
        for index, binding in enumerate(self._objects(("bindings",))):
            peer = peer_of(binding)
            route = routes.get(peer) if peer else None
            if not is_ours(binding.get("agentId")):
                first.setdefault(peer, binding)
                if route and route.agent == SILENT_AGENT and binding.get("type") == "acp":
                    self.by_hand.append(f"OpenClaw has an acp binding for {route}, which Patchbay serves. Remove it.")
            elif (
                route.agent == binding["agentId"] and first.setdefault(peer, binding) is binding
                if route
                else stays(binding)
            ):
                kept.append(binding)
            else:
                stale.insert(0, Edit("remove", ("bindings", index)))
                if not route or peer in first:
                    name = f"{peer[0]} {peer[2]}" if peer else binding["agentId"]
                    self.differences.append(f"OpenClaw has a binding for {name} that the list does not ask for.")
        self.edits += stale

        added = []
        for peer, route in routes.items():
            silent, winner = route.agent == SILENT_AGENT, first.get(peer)
            if winner and (winner in kept or not silent):
                continue
            added.append(route)
            fault = f"may answer in {route}, which Patchbay serves" if silent else f"has no binding for {route}"
            # At the top, because of two bindings for one chat the first wins.
            self._change(f"OpenClaw {fault}.", Edit("first", ("bindings",), route.binding))
        self._newly_bound = {route.agent for route in added}
        return kept, added

    def _agents(self, needed: set[str], routes: dict[str, Route]) -> None:
        as_list = "list" in self._section(("agents",), {})
        place = ("agents", "list" if as_list else "entries")
        agents: dict[str, tuple[str | int, dict[str, Any]]] = (
            {str(agent.get("id")): (index, agent) for index, agent in enumerate(self._objects(place))}
            if as_list
            else {id: (id, self._section((*place, id), {})) for id in self._section(place, {})}
        )

        def adding(id: str, agent: dict[str, Any]) -> Edit:
            return Edit("last", place, {"id": id, **agent}) if as_list else Edit("put", (*place, id), agent)

        missing = [id for id in sorted(needed - set(agents)) if id in routes]
        marked = any(agent.get("default") is True for _, agent in agents.values())
        if missing and self._section(("agents",), {}).get("ownership") == "explicit":
            if len(agents) < 2:
                raise ListError(
                    "A second agent would take the only one's chats and workspace from it. "
                    f"Let OpenClaw make that change: run openclaw agents add {missing[0]}, then sync again."
                )
        elif missing and not marked:
            # With several agents OpenClaw must be told whose the other chats are, or it does not start.
            key = next((key for key, _ in agents.values()), None)
            self.edits.append(
                adding("main", {"default": True}) if key is None else Edit("put", (*place, key, "default"), True)
            )
        for id in missing:
            self._repair(id, f"OpenClaw lacks the agent {id}.", adding(id, _new_agent(routes[id])))

        if SILENT_AGENT in needed and SILENT_AGENT in agents:
            key, agent = agents[SILENT_AGENT]
            if agent.get("tools") != _NO_TOOLS:
                sentence = f"OpenClaw's agent {SILENT_AGENT} has tools."
                self._repair(SILENT_AGENT, sentence, Edit("put", (*place, key, "tools"), _NO_TOOLS))
        for id, (key, agent) in reversed(agents.items()):
            untouched = agent.keys() <= ({"id", "name", "tools"} if id == SILENT_AGENT else {"id", "name"})
            if is_ours(id) and id not in needed and untouched and not self._named_elsewhere(id):
                self.edits.append(Edit("remove", (*place, key)))

    def _send_rule(self, needed: bool) -> None:
        place = ("session", "sendPolicy", "rules")
        rules = self._objects(place)
        if needed and _NO_SENDING not in rules:
            self._repair(SILENT_AGENT, "OpenClaw may send in Patchbay's chats.", Edit("last", place, _NO_SENDING))
        elif not needed and _NO_SENDING in rules:
            self.edits.append(Edit("remove", (*place, rules.index(_NO_SENDING))))

    def _named_elsewhere(self, id: str) -> bool:
        """OpenClaw refuses a configuration that refers to an agent which is gone."""
        rest = {key: value for key, value in self._config.items() if key != "bindings"}
        return json.dumps(rest).count(f'"{id}"') > 1

    def _change(self, difference: str, *edits: Edit) -> None:
        self.differences.append(difference)
        self.edits += edits

    def _repair(self, agent: str, difference: str, edit: Edit) -> None:
        """What comes with a new binding needs no sentence of its own."""
        self.differences += [] if agent in self._newly_bound else [difference]
        self.edits.append(edit)

    def _objects(self, place: tuple[str, ...]) -> list[dict[str, Any]]:
        items = self._section(place, [])
        for item in items:
            _expect(item, dict, f"an item of {'.'.join(place)}")
        return items

    def _section(self, place: tuple[str, ...], default: T) -> T:
        value: Any = self._config
        for depth, key in enumerate(place):
            _expect(value, dict, ".".join(place[:depth]) or "the top level")
            if key not in value:
                return default
            value = value[key]
        _expect(value, type(default), ".".join(place))
        section: T = value
        return section


def _expect(value: object, kind: type, name: str) -> None:
    if isinstance(value, dict) and "$include" in value:
        raise UsesInclude(
            f"OpenClaw's configuration uses $include for {name}, and Patchbay does not follow it. "
            "Compare it by hand with what `patchbay openclaw sync --print` shows."
        )
    if not isinstance(value, kind):
        shape = "an array" if kind is list else "an object"
        raise ListError(f"In OpenClaw's configuration, {name} must be {shape}. Check it with openclaw config validate.")


def _new_agent(route: Route) -> dict[str, Any]:
    if route.agent == SILENT_AGENT:
        return {"name": "Silent in Patchbay's chats", "tools": _NO_TOOLS}
    # OpenClaw fills ${NAME} from its environment, in any string.
    title = "".join(char if char.isprintable() and char != "$" else " " for char in route.title)
    return {"name": " ".join(title.split())[:80]}
