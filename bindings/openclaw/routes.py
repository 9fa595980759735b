"""Chats in OpenClaw's terms."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from bindings.projects import ChatBinding, ProjectList
from bindings.projects.errors import shown

SILENT_AGENT = "patchbay-silent"
"""OpenClaw cannot ignore one chat on every platform. So ours go to an agent that has no tools and may not send."""

Peer = tuple[str, bool, str]
"""Platform, whether it is a DM, and id. OpenClaw takes a group and a channel for the same."""


@dataclass(frozen=True)
class Wanted:
    """A chat of a project's, or else of a category's or a builder's."""

    chat: ChatBinding
    project: str = ""
    title: str = ""
    category: str = ""

    @property
    def holder(self) -> str:
        if self.project:
            return f"project {self.project}"
        # OpenClaw fills ${NAME} from its environment, in any string.
        name = re.sub(r"[^\w .-]", "", self.category or self.chat.builder)[:80]
        return f"{'category' if self.category else 'builder'} {name}"


@dataclass(frozen=True)
class Route:
    holder: str
    """Whose chat it is, such as `project 0012` or `category ai-dev`."""
    title: str
    platform: str
    kind: str
    id: str
    agent: str

    @property
    def peer(self) -> Peer:
        return self.platform, self.kind == "direct", self.id

    @property
    def binding(self) -> dict[str, Any]:
        match = {"channel": self.platform, "accountId": "*", "peer": {"kind": self.kind, "id": self.id}}
        return {
            "agentId": self.agent,
            "comment": f"{self.holder.capitalize()}, by patchbay openclaw sync",
            "match": match,
        }

    def __str__(self) -> str:
        return f"{self.platform} {self.id} ({self.holder})"


def is_ours(agent: object) -> bool:
    return bool(re.fullmatch(r"patchbay-(\d{4,}|silent)", str(agent)))


def peer_of(binding: dict[str, Any]) -> Peer | None:
    match binding:
        case {"match": {"channel": str(platform), "peer": {"kind": kind, "id": id}}}:
            return platform.lower(), kind in ("direct", "dm"), str(id)
    return None


def project_of(binding: dict[str, Any]) -> str | None:
    """Of one of our bindings. None if it is a category's or a builder's, which the list knows nothing of."""
    comment = str(binding.get("comment"))
    return None if comment.startswith(("Category ", "Builder ")) else "".join(re.findall(r"\d{4,}", comment)[:1])


def listed_chats(projects: ProjectList) -> list[Wanted]:
    return [Wanted(chat, project.id, project.title) for project in projects.filter("") for chat in project.chats]


def wanted_routes(chats: Iterable[Wanted]) -> tuple[dict[Peer, Route], list[str]]:
    """With a sentence for each chat that a person must see to."""
    routes: dict[Peer, Route] = {}
    by_hand = []
    for wanted in chats:
        if not (route := route_of(wanted)):
            name = shown(f"{wanted.chat.platform} {wanted.chat.channel_id}")
            by_hand.append(f"OpenClaw cannot match {name} ({wanted.holder}). Use a channel's or a group's id.")
            continue
        other = routes.setdefault(route.peer, route)
        if other.agent != route.agent:
            by_hand.append(f"{route} is also in {other.holder}, with another responder. Remove one.")
            routes[route.peer] = route if route.agent == SILENT_AGENT else other
    return routes, by_hand


def route_of(wanted: Wanted) -> Route | None:
    chat = wanted.chat
    kind, id = "group", chat.channel_id
    if chat.platform == "whatsapp" and not id.endswith("@g.us"):
        number = re.fullmatch(r"\+?([\d ()-]+)(@s\.whatsapp\.net|@c\.us)?", id)
        kind, id = "direct", "+" + re.sub(r"\D", "", number[1]) if number else ""
    elif chat.platform == "slack":
        # OpenClaw knows a Slack DM by its person, which a DM's own id does not give.
        kind, id = "direct" if id[:1] in "UW" else "channel", id if re.fullmatch(r"[CGUW][A-Z0-9]+", id) else ""
    # Anything else could be a wildcard, or a ${NAME} that OpenClaw would fill from its environment.
    if not all(re.fullmatch(r"[\w@.:+=!-]{1,200}", part) for part in (chat.platform, id)):
        return None
    agent = f"patchbay-{wanted.project}" if chat.responder == "openclaw" else SILENT_AGENT
    return Route(wanted.holder, f"{wanted.project} {wanted.title}", chat.platform, kind, id, agent)
