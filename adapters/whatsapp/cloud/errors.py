"""Meta's error codes, sorted by what the core should do about them."""

from bindings.records import Text, Value
from gateway.contracts.errors import Hold, PatchbayError, Refused, Unavailable, Uncertain
from gateway.toolkit.markdown import plain


class WindowClosed(Hold):
    """The person has not written for 24 hours."""


class Throttled(Unavailable):
    """A rate limit."""


class AccountTrouble(Unavailable):
    """Nothing can be sent until the operator acts."""


class NotOnTestList(Refused):
    """A test number writes only to the numbers on its list, and only as they are spelt there."""


class _Data(Value):
    details: Text = ""


class Problem(Value):
    """An error as Meta reports it, in a response or in a status."""

    code: int = -1
    message: Text = ""
    error_data: _Data = _Data()


SECONDS_AFTER_TROUBLE = 30
_NEW_TOKEN = "Set `whatsapp.cloud.token` to a system user's permanent token, then restart."
_TROUBLE = {
    0: f"Meta refused the token. {_NEW_TOKEN}",
    190: f"The token has expired or was revoked. {_NEW_TOKEN}",
    **dict.fromkeys(
        (3, 10, 131005), "The token lacks `whatsapp_business_messaging`. Grant it in Meta's Business Settings."
    ),
    **dict.fromkeys(range(200, 300), "The token has no access to this number. Grant it in Meta's Business Settings."),
    368: "Meta has restricted the account. See why in WhatsApp Manager.",
    131031: "Meta has locked the account. See why in WhatsApp Manager.",
    130497: "Meta does not let the account write to a recipient's country. See why in WhatsApp Manager.",
    131037: "The number has no approved display name. Set one in WhatsApp Manager.",
    **dict.fromkeys((131048, 131064), "Meta has limited what the number may send. See why in WhatsApp Manager."),
    131042: "The account has a payment problem. Mend it in WhatsApp Manager.",
    **dict.fromkeys((131045, 133010), "The number is not registered. Register it for the Cloud API."),
}
_THROTTLED = {4, 80007, 130429, 131056}
_NOT_DONE = {2, 131016, 131057, 133004, 2494100}
_ADVICE = {
    131026: "WhatsApp cannot deliver to that number. Check it, and that their app is up to date.",
    131049: "Meta withheld the message. Use a template of the Utility category.",
    132000: "The template has variables. Set `whatsapp.cloud.template` to one with none.",
    132001: "Meta has no such approved template. Check `template` and `template_language` in `[whatsapp.cloud]`.",
}


def foreign(status: int) -> Unavailable:
    """For an answer that is not in Meta's words, as from a proxy. It says nothing about the message or the token."""
    text = f"Something other than WhatsApp answered (HTTP {status}). Check `api_url` and any proxy."
    return Unavailable(text) if 300 <= status < 500 else Uncertain(text)


def failure(problem: Problem, status: int = 400) -> PatchbayError:
    code = problem.code
    name = f"error {code}" if code >= 0 else f"HTTP {status}"
    if code == 131047:
        return WindowClosed("The person has not written for 24 hours.")
    if code == 131030:
        return NotOnTestList(
            f"That number is not on the test number's list. Add it on the app's API Setup page. ({name})"
        )
    if code in _TROUBLE or status == 401:
        return AccountTrouble(f"{_TROUBLE.get(code, _TROUBLE[0])} ({name})", SECONDS_AFTER_TROUBLE)
    if code in _THROTTLED or status == 429:
        return Throttled(f"WhatsApp's rate limit is reached ({name}). Try again shortly.")
    if code in _NOT_DONE:
        return Unavailable(f"WhatsApp is unavailable ({name}). Try again shortly.")
    if status >= 500:
        return Uncertain(f"WhatsApp had a fault ({name}). Try again shortly.")
    cause = plain(problem.error_data.details or problem.message)
    return Refused(f"{_ADVICE[code]} ({name})" if code in _ADVICE else f"WhatsApp refused it ({name}). {cause}".strip())
