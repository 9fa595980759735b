"""Each chat's disappearing-message timer. A message disappears only if it carries the timer itself."""

from collections.abc import Iterable, Mapping

from neonize.proto.Neonize_pb2 import GroupEphemeral
from neonize.proto.Neonize_pb2 import Message as MessageEvent
from neonize.proto.waE2E.WAWebProtobufsE2E_pb2 import ContextInfo, ProtocolMessage

from adapters.whatsapp.identities import identity_at
from adapters.whatsapp.linked.folder import DeviceFolder, Timer, Timers
from adapters.whatsapp.linked.reading import read


class ChatTimers:
    def __init__(self, folder: DeviceFolder) -> None:
        self._folder, self._chats = folder, folder.timers().chats

    def context_for(self, chat: str) -> ContextInfo:
        if not (timer := self._chats.get(identity_at(chat))):
            return ContextInfo()
        return ContextInfo(expiration=timer.seconds, ephemeralSettingTimestamp=timer.set_at or None)

    def note_groups(self, seconds: Mapping[str, int]) -> None:
        self._note({group: Timer(seconds=each) for group, each in seconds.items()})

    def note_direct(self, addresses: Iterable[str], timer: Timer) -> None:
        """A message that was sent again may tell of an older setting."""
        chats = map(identity_at, addresses)
        self._note({chat: timer for chat in chats if not 0 < timer.set_at < self._chats.get(chat, timer).set_at})

    def _note(self, timers: Mapping[str, Timer]) -> None:
        chats = {chat: timer for chat, timer in (self._chats | dict(timers)).items() if timer.seconds}
        if chats != self._chats:
            self._chats = chats
            self._folder.save_timers(Timers(chats=chats))


def seconds_of(setting: GroupEphemeral) -> int:
    return int(setting.DisappearingTimer) if setting.IsEphemeral else 0


def timer_in(event: MessageEvent) -> Timer | None:
    """What a direct message says of its chat's timer."""
    protocol, context, at = event.Message.protocolMessage, read(event.Message).context, event.Info.Timestamp // 1000
    if protocol.type == ProtocolMessage.EPHEMERAL_SETTING:
        return Timer(seconds=protocol.ephemeralExpiration, set_at=protocol.ephemeralSettingTimestamp or at)
    if context.expiration:
        return Timer(seconds=context.expiration, set_at=context.ephemeralSettingTimestamp)
    is_bare = event.Message.conversation and not event.IsEphemeral  # under a timer, even plain text has a context
    return Timer(seconds=0, set_at=at) if is_bare else None
