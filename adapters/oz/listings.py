"""The commands that show what Oz offers, and how it is set up here."""

from adapters.oz import outcome, wire
from adapters.oz.api import Api
from adapters.oz.cli import Cli
from adapters.oz.settings import OzSettings
from adapters.oz.skills import SKILLS
from gateway.contracts.cards import Card, Row
from gateway.contracts.commands import Call
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.wording import dotted, duration, unquote

MAX_ROWS = 30


class ListCommands:
    def __init__(self, settings: OzSettings, api: Api, cli: Cli) -> None:
        self._settings, self._api, self._cli = settings, api, cli

    async def models(self, call: Call) -> Card:
        listed = await self._api.models()
        lines = [
            dotted(
                code(model.id),
                plain(model.display_name),
                "Warp's default" if model.id == listed.default_model_id else "",
                f"off: {outcome.in_words(model.disable_reason)}" if model.disable_reason else "",
            )
            for model in listed.models
        ]
        return _card(call, "models", lines, "Choose with `--model NAME`")

    async def environments(self, call: Call) -> Card:
        lines = [
            dotted(
                f"**{plain(each.name)}**",
                code(each.uid),
                plain(", ".join(each.repositories)),
                "⚠️ its last set-up failed" if each.setup_failed else "",
            )
            for each in await self._api.environments()
        ]
        return _card(call, "environments", lines, "Choose with `!oz cloud --env NAME PROMPT`")

    async def profiles(self, call: Call) -> Card:
        lines = [
            dotted(f"**{plain(each.name)}**", "not synced" if each.id == wire.UNSYNCED else code(each.id))
            for each in await self._cli.profiles()
        ]
        return _card(call, "profiles", lines, "Choose with `!oz run --profile NAME PROMPT`")

    async def mcp(self, call: Call) -> Card:
        lines = [dotted(f"**{plain(each.name)}**", code(each.uuid)) for each in await self._cli.mcp_servers()]
        return _card(call, "MCP servers", lines)

    async def integrations(self, call: Call) -> Card:
        lines = [f"**{plain(each.provider)}**: {plain(each.status)}" for each in await self._cli.integrations()]
        return _card(call, "integrations", lines)

    async def config(self, _: Call) -> Card:
        settings, program = self._settings, self._cli.find()
        facts = {
            "Cloud": dotted(code(settings.api_url), "a key is set" if self._api.has_key else "off, with no `api_key`"),
            "CLI": code(program) if program else f"{code(settings.command)} is not installed",
            "Model": code(settings.model) if settings.model else "Warp's default",
            "Profile": code(settings.profile) if settings.profile else "Warp's default",
            "Environment": code(settings.environment) if settings.environment else "none",
            "Local runs": f"end after {duration(settings.time_limit)}, or {duration(settings.stall_after)} of silence",
            "Cloud runs": (
                f"polled every {duration(settings.poll_first)} to {duration(settings.poll_longest)}, "
                f"for {duration(settings.poll_for)}"
            ),
            "Skills": ", ".join(map(code, SKILLS)),
        }
        rows = tuple(Row(text=f"**{label}**: {fact}") for label, fact in facts.items())
        return Card(rows=rows, footer="Change these under `[oz]` in the settings")


def _card(call: Call, noun: str, lines: list[str], hint: str = "") -> Card:
    if not lines:
        return Card(text=f"Oz has no {noun}. Add them in Warp.")
    words = [word for word in unquote(call.text).lower().split() if word != "list"]
    if not (lines := [line for line in lines if all(word in line.lower() for word in words)]):
        return Card(text=f"No {noun} match {code(call.text, 60)}. Leave it out to see them all.")
    more = f"{len(lines) - MAX_ROWS} more: narrow the list with a word" if len(lines) > MAX_ROWS else ""
    return Card(rows=tuple(Row(text=line) for line in lines[:MAX_ROWS]), footer=dotted(hint, more))
