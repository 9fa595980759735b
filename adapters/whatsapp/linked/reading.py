"""What one of WhatsApp's protobuf messages shows."""

import re
from base64 import b64encode
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from google.protobuf.unknown_fields import UnknownFieldSet
from neonize.proto.waE2E.WAWebProtobufsE2E_pb2 import ContextInfo, Message, MessageAssociation

from adapters.whatsapp.channel import attachment
from adapters.whatsapp.content import UNKNOWN, Content, described, location, unreadable
from gateway.contracts.channel import Quote

VIEW_ONCE = unreadable("the view-once message")
_LAST_DATE = 2**33

_WRAPPERS = ("FutureProofMessage", "DeviceSentMessage")
_MEDIA = {"ImageMessage": "image", "DocumentMessage": "document", "AudioMessage": "audio", "VideoMessage": "video"}
_LOCATOR = ("URL", "directPath", "mediaKey", "fileSHA256", "fileEncSHA256", "fileLength", "mimetype")
_NAMES = {
    "StickerMessage": "the sticker",
    "StickerPackMessage": "the sticker pack",
    "AlbumMessage": "the album",
    "GroupInviteMessage": "the group invitation",
    "ProductMessage": "the product",
    "OrderMessage": "the order",
    "PollResultSnapshotMessage": "the poll's results",
    "PlaceholderMessage": "a message that WhatsApp did not hand over, such as a view-once photo",
}
_SHOWS_NOTHING = frozenset(
    """
    messageContextInfo protocolMessage senderKeyDistributionMessage fastRatchetKeySenderKeyDistributionMessage
    groupRootKeyShare rootSecretDistributeMessage stickerSyncRmrMessage messageHistoryBundle messageHistoryNotice
    reactionMessage encReactionMessage pollUpdateMessage pollAddOptionMessage encEventResponseMessage
    secretEncryptedMessage pinInChatMessage keepInChatMessage limitSharingMessage acp2SettingMessage
    call chat callLogMesssage scheduledCallEditMessage splitPaymentUpdateMessage
    statusNotificationMessage statusLinkPreviewMetadata groupStatusMessage groupStatusMessageV2
    """.split()  # noqa: SIM905
)
"""Keys and settings, marks on other messages, calls and status updates."""
_SECOND_COPIES = (
    MessageAssociation.HD_IMAGE_DUAL_UPLOAD,
    MessageAssociation.HD_VIDEO_DUAL_UPLOAD,
    MessageAssociation.HEVC_VIDEO_DUAL_UPLOAD,
    MessageAssociation.MOTION_PHOTO,
)
_CONTACT_PHOTO = re.compile(r"^PHOTO[;:].*(?:\n[ \t].*)*\n?", re.MULTILINE)


@dataclass(frozen=True)
class Reading:
    content: Content = field(default_factory=Content)
    context: ContextInfo = field(default_factory=ContextInfo)
    album: str = ""
    """The id of the message that announces the album which this is a picture of."""
    album_size: int | None = None
    """For that message itself."""


def read(message: Message, *, is_view_once: bool = False) -> Reading:
    """The library takes off only some wrappers, and none from a quoted message."""
    association, wrappers = MessageAssociation(), []
    while True:
        association.MergeFrom(message.messageContextInfo.messageAssociation)
        shown = [(kind, part) for kind, part in message.ListFields() if kind.name not in _SHOWS_NOTHING and part != ""]
        if not shown:
            return Reading(unreadable(UNKNOWN) if _is_of_a_new_kind(message) else Content())
        kind, part = shown[0]
        name = kind.message_type.name if kind.message_type else ""
        if name not in _WRAPPERS:
            break
        message = part.message
        wrappers.append(kind.name)
    if association.associationType in _SECOND_COPIES:
        return Reading()

    context = getattr(part, "contextInfo", None) or ContextInfo()
    is_view_once |= getattr(part, "viewOnce", False) or any(each.startswith("viewOnce") for each in wrappers)
    content = VIEW_ONCE if is_view_once else _content(name, part)
    if context.isForwarded or context.forwardingScore or "botForwardedMessage" in wrappers:
        content = content.passed_on("forwarded", context.forwardedNewsletterMessageInfo.newsletterName)
    album = association.parentMessageKey.ID if association.associationType == MessageAssociation.MEDIA_ALBUM else ""
    size = part.expectedImageCount + part.expectedVideoCount if name == "AlbumMessage" else None
    return Reading(content, context, album, size)


def _is_of_a_new_kind(message: Message) -> bool:
    only_keys = {"messageContextInfo", "senderKeyDistributionMessage"}
    return len(UnknownFieldSet(message)) > 0 and {kind.name for kind, _ in message.ListFields()} <= only_keys


def _content(name: str, part: Any) -> Content:
    match name:
        case "":
            return Content(text=part)
        case "ExtendedTextMessage":
            about = "\n".join(filter(None, [part.title, part.description]))
            preview = Quote(how="preview", author=part.matchedText, text=about)
            return Content(text=part.text, quotes=(preview,) if about else ())
        case "LocationMessage":
            details = (part.name, part.address, part.URL, part.comment)
            return location(part.degreesLatitude, part.degreesLongitude, *details, is_live=part.isLive)
        case "LiveLocationMessage":
            return location(part.degreesLatitude, part.degreesLongitude, is_live=True).but(text=part.caption)
        case "ContactMessage":
            return described(f"A contact: {part.displayName}", _CONTACT_PHOTO.sub("", part.vcard))
        case "ContactsArrayMessage":
            return Content(quotes=tuple(_content("ContactMessage", one).quotes[0] for one in part.contacts))
        case "PollCreationMessage":
            return described(f"A poll: {part.name}", *(f"- {option.optionName}" for option in part.options))
        case "EventMessage":
            title = f"{'A cancelled' if part.isCanceled else 'An'} event: {part.name}"
            times = _time("Starts", part.startTime), _time("Ends", part.endTime)
            return described(title, part.description, *times, part.location.name, part.location.address, part.joinLink)
    return _media(_MEDIA[name], part) if name in _MEDIA else unreadable(_NAMES.get(name, UNKNOWN))


def _time(label: str, stamp: int) -> str:
    return f"{label} {datetime.fromtimestamp(stamp, UTC):%Y-%m-%d %H:%M} UTC" if 0 < stamp < _LAST_DATE else ""


def _media(kind: str, media: Any) -> Content:
    """A video note is given as a video, which is how the library can download it."""
    caption = getattr(media, "caption", "")
    if not media.mediaKey:  # a quote may have only the thumbnail
        return Content(text=caption, unread=(f"the {kind}",))
    locator: dict[str, Any] = {f"{kind}Message": {key: getattr(media, key) for key in _LOCATOR if media.HasField(key)}}
    ref = b64encode(Message(**locator).SerializeToString()).decode()
    file = attachment(kind, getattr(media, "fileName", ""), media.mimetype, ref, media.fileLength)
    return Content(text=caption, files=(file,))
