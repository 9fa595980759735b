"""Laying a stored message out for its channel, with the bytes of only those files that have yet to go."""

import asyncio
from dataclasses import replace
from functools import partial

from gateway.contracts.cards import Card
from gateway.contracts.channel import Channel
from gateway.delivery.layout import REPEAT_LABEL, lay_out
from gateway.state.kept_files import KeptFile, KeptFiles, no_longer_kept
from gateway.state.message import Message
from gateway.state.whereabouts import API_CHANNEL
from gateway.toolkit.components import Component
from gateway.toolkit.wording import dotted

LAID_OUT_AT_ONCE = 1000
"""Characters. A longer text gets a thread, so that it holds up no other conversation."""


class Attaching(Component):
    _files: KeptFiles
    _channel: Channel

    async def parts_of(self, message: Message) -> dict[str, Card]:
        card, abilities = message.card, self._channel.abilities
        if abilities.whole_cards:  # the API stores what it is sent, and puts in the bytes as its clients read
            parts = {"t0": card if self._channel.name == API_CHANNEL else await self._files.fill(card)}
        else:
            parts = await self._split(message, card)
        return self._with_footnote(message, parts)

    async def _split(self, message: Message, card: Card) -> dict[str, Card]:
        abilities, files, uncarried = self._channel.abilities, list(card.files), dict(message.progress.uncarried)
        for n, file in enumerate(card.files):
            if (
                f"f{n}" not in message.progress.parts
                and n not in uncarried
                and (whole := await self._files.fetch(file))
            ):
                files[n] = whole
                uncarried |= {n: reason} if (reason := abilities.cannot_carry(whole)) else {}
        message.progress = message.progress.but(uncarried=uncarried)
        reasons = {files[n]: reason for n, reason in uncarried.items() if n < len(files)}
        abilities = replace(abilities, cannot_carry=lambda file: reasons.get(file, ""))
        laying_out = partial(lay_out, card.but(files=tuple(files)), abilities, self._channel.measure)
        parts = await asyncio.to_thread(laying_out) if len(card.text) > LAID_OUT_AT_ONCE else laying_out()
        for name, part in parts.items():
            if name not in message.progress.parts and part.files and isinstance(part.files[0], KeptFile):
                parts[name] = Card(text=no_longer_kept(part.files[0]))
        return parts

    def _with_footnote(self, message: Message, parts: dict[str, Card]) -> dict[str, Card]:
        """It is added after the split and only where it fits, or words would move between parts that have gone out."""
        texts, abilities = [name for name in parts if name[0] == "t"], self._channel.abilities
        if message.is_withheld or not (message.footnote and texts):
            return parts
        last = parts[texts[-1]].but(footer=dotted(parts[texts[-1]].footer, message.footnote))
        label = "" if texts[-1] in message.progress.parts else REPEAT_LABEL
        room = min(abilities.max_size, abilities.max_with_actions) if last.actions else abilities.max_size
        fits = abilities.whole_cards or self._channel.measure(f"{label}{last.text}\n\n{last.footer}") <= room
        return parts | {texts[-1]: last} if fits else parts
