"""Storing a change to a pull request together with what people see of it: its card, and a message if it is news."""

import math
import time

from bindings.builders import BuilderStore
from bindings.ids import Conversation, derive_id
from bindings.store import Transaction
from gateway.contracts.cards import Card
from gateway.contracts.channel import Channels
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.projects import Projects
from gateway.projects.pulls import cards
from gateway.projects.pulls.judging import news_of
from gateway.projects.pulls.records import Pull, Pulls, Sight
from gateway.sessions.notices import Notices
from gateway.state.outbox import Envelope, Outbox
from gateway.toolkit.components import Component


class PullNews(Component):
    _settings: Settings
    _channels: Channels
    _outbox: Outbox
    _builders: BuilderStore
    _notices: Notices
    _projects: Projects
    _builder_sessions: BuilderSessions
    _pulls: Pulls

    async def places(self, pull: Pull) -> list[Conversation]:
        builder = await self._builders.get(pull.builder)
        return await self._builder_sessions.places_of(builder) if builder else await self._notices.owners_homes()

    async def save(self, tx: Transaction, pull: Pull, *, shown_in: Conversation | None = None) -> None:
        """`shown_in` is where a command's reply shows the same."""
        if sight := pull.sight:
            builder, places, lead = await self._builders.get(pull.builder), await self.places(pull), ""
            is_auto = self._settings.projects.repair == "auto" and bool(builder and not builder.stopped)
            session, (news, told) = builder.session if builder else "", news_of(pull)
            if pull.state != "closed" and not pull.cards:
                undo, lead = await self.mark_implemented(pull)
                pull = pull.but(undo=undo, cards=tuple(places) if pull.state == "open" else ())
            elif news:
                pull = pull.but(undo="")
            for place in pull.cards:
                envelope = Envelope(id=derive_id(pull.url, place.key), conversation=place, session=session)
                card = self._card(pull, sight, place, lead, is_auto=is_auto)
                (self._outbox.amend if _has_its_cards(pull) else self._outbox.show)(tx, envelope, card)
            if news or ("closed" in pull.told and pull.state == "open" and not sight.problem):
                pull = pull.but(messages=pull.messages + 1)
                card = (
                    cards.news_card(pull, sight, is_auto=is_auto)
                    if news
                    else cards.card(pull, sight, "It is open again.")
                )
                for place in (each for each in places if each != shown_in):
                    id = derive_id(pull.url, pull.messages, place.key)
                    self._outbox.show(tx, Envelope(id=id, conversation=place, session=session), card)
            pull = pull.but(told=told)
        self._pulls.put(tx, pull.but(changed_at=time.time()))

    async def mark_implemented(self, pull: Pull) -> tuple[str, str]:
        """The id of that change to its project, or else a warning if it should have been made."""
        by = f"{pull.builder or pull.branch}, " + ("merged" if pull.is_only_a_branch else f"opening {pull.url}")
        if not pull.project:
            return "", ""
        try:
            project = (await self._projects.load()).find(pull.project)
            # Found in the record, so that it is announced even if we died just after making it, and is not made again
            # after an undo.
            if project.status == "implementing" and not await self._change_by(pull, by):
                await self._projects.move(project, "implemented", by)
        except Refused as error:
            return "", f"⚠️ Its project was left as it is. {error}"
        return await self._change_by(pull, by), ""

    async def _change_by(self, pull: Pull, by: str) -> str:
        return next((change.id for change in await self._projects.changes(pull.project) if change.by == by), "")

    def _card(self, pull: Pull, sight: Sight, place: Conversation, lead: str, *, is_auto: bool) -> Card:
        # Where an edit may not show, a quoted "merge" would press a button that the person has never seen.
        channel = self._channels.get(place.channel)
        shows_edits = bool(channel and channel.abilities.edits and channel.abilities.edit_window == math.inf)
        return cards.card(pull, sight, lead, offers=shows_edits, is_auto=is_auto).but(kept_current=True)


def _has_its_cards(pull: Pull) -> bool:
    return bool(pull.stored and Pull.from_json(pull.stored).cards)
