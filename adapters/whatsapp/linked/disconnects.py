"""Why the device went away, and what a person can do about it."""

from adapters.whatsapp.linked.wire import Report
from gateway.toolkit.markdown import plain
from gateway.toolkit.wording import duration

LINK = "`patchbay whatsapp link`"
NOT_LINKED = f"No device is linked. Run {LINK}."
KEEP_USING = "WhatsApp logs a device out after 14 days without its phone, so open WhatsApp there every week."
UNKNOWN_BAN = 3600


def advice(ending: Report) -> str:
    match ending.what:
        case "logged out" | "code":
            return f"The device was logged out. Run {LINK}. {KEEP_USING}"
        case "replaced":
            return f"Another program connected with this device's keys. Stop it, then run {LINK}."
        case "banned":
            length = f"for {duration(ending.seconds)}" if ending.seconds else "for a while"
            return f"WhatsApp has banned the number {length}. Patchbay waits it out. Send less: raise `send_every`."
        case "outdated":
            return (
                "WhatsApp no longer accepts this neonize. Run `pip install -U neonize` where Patchbay is, and restart."
            )
    return f"The device failed. {plain(ending.detail, 300).rstrip('.')}."
