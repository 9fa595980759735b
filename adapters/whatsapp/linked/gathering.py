"""Which spooled messages are whole. An album's pictures come one by one, and a placeholder may yet be filled."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from adapters.whatsapp.linked.folder import DeviceFolder, InUse, spooled_at
from adapters.whatsapp.linked.wire import SpooledMessage
from gateway.toolkit.markdown import paragraphs
from gateway.toolkit.urgency import may_be_urgent
from gateway.toolkit.wording import count

PATIENCE = 20
"""Limit (whatsapp, seconds): The wait for an album's next picture, or for a message that WhatsApp withholds."""
LOOK_EVERY = 0.5


class Gathering:
    def __init__(self, folder: DeviceFolder, most_files: int) -> None:
        self._folder, self._most_files = folder, most_files
        self.look_again_in = math.inf

    def ready(self) -> list[tuple[Path, SpooledMessage | None]]:
        """In order. What a person writes after an album waits for it, unless it is urgent."""
        entries = list(self._entries())
        if any(spooled and spooled.album for _, spooled in entries):
            with suppress(InUse), self._folder.lock("albums.lock"):  # every gateway reads the spool
                self._join_albums()
            entries = list(self._entries())
        filled = {spooled.inbound.id for _, spooled in entries if spooled and not spooled.is_placeholder}
        ready: list[tuple[Path, SpooledMessage | None]] = []
        waiting = set()
        for path, spooled in entries:
            if spooled:
                message = spooled.inbound
                writer = (message.conversation, message.sender)
                if spooled.is_placeholder and message.id in filled:
                    path.unlink(missing_ok=True)
                    continue
                if spooled.album:
                    waiting.add(writer)
                is_early = spooled.album or (spooled.is_placeholder and not _is_overdue(path))
                if is_early or (writer in waiting and not may_be_urgent(message)):
                    continue
            ready.append((path, spooled))
        self.look_again_in = LOOK_EVERY if len(ready) < len(entries) else math.inf
        return ready

    def _entries(self) -> Iterator[tuple[Path, SpooledMessage | None]]:
        for path, spooled in self._folder.spooled():
            for name in spooled.absorbed if spooled else ():
                path.with_name(name).unlink(missing_ok=True)
            if spooled or path.exists():
                yield path, spooled

    def _join_albums(self) -> None:
        """One rename settles what an album holds, so a crash at any point neither drops a picture nor repeats one."""
        albums: dict[str, dict[Path, SpooledMessage]] = defaultdict(dict)
        for path, spooled in self._entries():
            if spooled and spooled.album:
                albums[spooled.album][path] = spooled
        for album, parts in albums.items():
            pictures = list({part.inbound.id: part for part in parts.values() if part.inbound.id != album}.values())
            size = max(part.album_size for part in parts.values())
            if 0 < size <= len(pictures) or _is_overdue(max(parts)):
                first, *others = parts
                whole = self._joined(pictures or [parts[first]], list(parts.values()), size if pictures else 0)
                self._folder.respool(first, whole.but(album="", absorbed=tuple(path.name for path in others)))

    def _joined(self, pictures: Sequence[SpooledMessage], parts: Sequence[SpooledMessage], size: int) -> SpooledMessage:
        """It has the id of the picture with the caption, which is the one that an edit names."""
        messages, most = [picture.inbound for picture in pictures], self._most_files
        files = [file for message in messages for file in message.attachments]
        unread = [each for message in messages for each in message.unread]
        if size > len(pictures):
            unread.append(f"{count(size - len(pictures), 'more picture')} of the album, which had not arrived")
        if files[most:]:
            unread.append(f"{count(len(files) - most, 'more picture')} (the limit is {count(most, 'file')} a message)")
        lead = next((message for message in messages if message.text or message.addressed), messages[0])
        reply = next((part for part in parts if part.inbound.reply_to), parts[0])
        addressed = any(message.addressed for message in messages)
        whole = lead.but(
            text=paragraphs(*dict.fromkeys(message.text for message in messages)),
            attachments=tuple(files[:most]),
            quotes=tuple(quote for message in messages for quote in message.quotes),
            unread=tuple(dict.fromkeys(unread)),
            addressed=addressed,
            for_others=lead.for_others and not addressed,
            reply_to=reply.inbound.reply_to,
        )
        return reply.but(inbound=whole)


def _is_overdue(path: Path) -> bool:
    return abs(time.time() - spooled_at(path)) >= PATIENCE
