"""Briefs and rules, and all else that an editor opens as a document."""

from adapters.spectra import cards, wire
from adapters.spectra.api import Api
from adapters.spectra.following import KEEP_MARKS
from adapters.spectra.lookup import pick
from adapters.spectra.views import ReadCommands
from bindings.ids import derive_id
from gateway.contracts.adapter import Host
from gateway.contracts.cards import Card, File, Row
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.masking import MASK
from gateway.toolkit.operations import Change
from gateway.toolkit.wording import arguments, dotted, first_word


class DocumentCommands:
    def __init__(self, api: Api, host: Host, views: ReadCommands) -> None:
        self._api, self._host, self._views = api, host, views

    async def briefs(self, call: Call) -> Card:
        if call.text:
            brief = await self._brief(call.text)
            return _page(_brief_line(brief), brief.text, "brief.md")
        rows = []
        for brief in (await self._briefs()).values():
            save = f"spectra save {cards.argument(brief.name)} {brief.version}"
            rows.append(Row(text=_brief_line(brief), document=cards.document("brief", brief.name).but(save=save)))
        return cards.listing(rows, "", "Read one with `!spectra briefs NAME`")

    async def rules(self, call: Call) -> Card:
        if call.text:
            rule = await self._rule(call.text)
            return _page(_rule_line(rule), rule.text, "rules.md")
        rules = await self._api.all(wire.RULES)
        rows = [Row(text=_rule_line(rule), document=cards.document("rules", rule.name)) for rule in rules]
        return cards.listing(
            rows, "Spectra has no rules. See `!spectra briefs`.", "Read one with `!spectra rules NAME`"
        )

    async def content(self, call: Call) -> Card:
        match first_word(call.text):
            case "brief", name:
                text = (await self._brief(name)).text
            case "rules", name:
                text = (await self._rule(name)).text
            case "task", id:
                text = (await self._views.whole_task(id)).text
            case "thread", id:
                text = (await self._views.whole_thread(id)).text
            case _:
                raise Refused("Name a brief, rules, a task or a thread, as in `!spectra document task ID`.")
        return Card(files=(File(name="spectra.md", mime="text/markdown", content=text.encode()),))

    async def save(self, call: Call) -> Card | Change:
        heading, _, text = call.text.partition("\n")
        words, text = arguments(heading), text and f"{text}\n"
        if len(words) != 2 or not words[1].isdecimal():
            raise Refused("Use `!spectra save BRIEF VERSION`, with the new text on the lines below.")
        if MASK in text:
            raise Refused(f"Not saved: {code(MASK)} stands where a secret was hidden. Take it out, or edit in Spectra.")
        brief, name = await self._brief(words[0]), f"the brief **{plain(words[0])}**"
        if text.strip() == brief.text.strip():
            return Card(text=f"Nothing has changed in {name}.")
        # An editor that stays open goes on naming the version that it opened.
        last_save = f"saved:{derive_id(call.conversation.key, call.person.id, brief.name, words[1])}"
        is_current = str(brief.version) in (words[1], await self._host.recall(last_save))

        async def save() -> Card:
            saved = await self._api.read(wire.SET_BRIEF, brief.name, body=wire.new_brief(text, brief.version))
            await self._host.remember(last_save, str(saved.version), KEEP_MARKS)
            return Card(text=f"Saved {name} as version {saved.version}.")

        if not is_current:
            change = f"{plain(brief.author) or 'Someone'} has since saved version {brief.version} of {name}"
            return Change(f"{change}. Replace it with yours?", save, grave=True)
        return Change(f"Save {name}?" if text else f"Empty {name}?", save, grave=not text)

    async def _briefs(self) -> dict[str, wire.Brief]:
        """With an empty one for each project that has none, so that it can be written."""
        written = {brief.name: brief for brief in await self._api.all(wire.BRIEFS)}
        names = [wire.OVERALL, *(project.name for project in await self._api.all(wire.PROJECTS))]
        return {name: wire.Brief(name=name, version=0, text="") for name in names} | written

    async def _brief(self, typed: str) -> wire.Brief:
        briefs = await self._briefs()
        return briefs[pick(typed, list(briefs), "brief")]

    async def _rule(self, typed: str) -> wire.Rule:
        rules = {rule.name: rule for rule in await self._api.all(wire.RULES)}
        return rules[pick(typed, list(rules), "rule")]


def _brief_line(brief: wire.Brief) -> str:
    version = f"version {brief.version}" if brief.version else "not written yet"
    return dotted(f"**{plain(brief.name)}**", version, plain(brief.author))


def _rule_line(rule: wire.Rule) -> str:
    return dotted(f"**{plain(rule.name)}**", f"version {plain(rule.version)}" if rule.version else "")


def _page(heading: str, text: str, name: str) -> Card:
    return cards.fitted(Card(text=f"{heading}\n{cards.quoted(text)}".strip()), name)
