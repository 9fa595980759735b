"""What a run's state and messages mean to a person. No I/O."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from urllib.parse import quote

from adapters.oz import advice, wire
from adapters.oz.attempts import RunBeforeFollowUp
from gateway.contracts.agent import Snapshot
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.remarks import Remark, reports_among

_WORDS = {
    "QUEUED": "queued",
    "PENDING": "being prepared",
    "CLAIMED": "starting",
    "INPROGRESS": "running",
    "SUCCEEDED": "done",
    "FAILED": "failed",
    "ERROR": "hit a fault at Warp",
    "BLOCKED": "waiting for you",
    "CANCELLED": "cancelled",
    "PROVIDER_OUTAGE": "its provider is down",
    "OUT_OF_REQUESTS": "its requests are used up",
    "ADMIN_DISABLED": "an admin turned it off",
    "REQUIRES_UPGRADE": "it needs a higher plan",
}


def in_words(value: str) -> str:
    """A run's state, or why a model is off. One that is new to us is shown as Warp names it."""
    return _WORDS.get(value) or plain(value.lower().replace("_", " "), 60)


def pause_after(age: float, first: float, longest: float) -> float:
    """Each pause is 1.5 times the last. Worked out from the run's age, the series carries on across restarts."""
    return min(first + age / 2, longest)


def link(label: str, url: str | None) -> str:
    if not url or not url.startswith(("https://", "http://")):
        return ""
    return f"[{plain(label)}]({quote(url, safe=':/?#&=%@+,;')})"


def pull_links(urls: Iterable[str]) -> list[str]:
    return list(filter(None, (link(url.partition("://")[2], url) for url in urls)))


def with_pulls(urls: Iterable[str], *blocks: str) -> str:
    """The links come first, since the end of a long answer is cut off."""
    return paragraphs(*(f"Pull request: {each}" for each in pull_links(urls)), *blocks)


def answer_in(messages: Sequence[wire.Message]) -> str:
    """The agent's last words and any report before them, unless it has been asked something since."""
    spoken = (message for message in reversed(messages) if message.role in ("user", "assistant") and message.text)
    said = [each.text for each in takewhile(lambda each: each.role == "assistant", spoken)]
    return answer_from(said[::-1])


def answer_from(said: Sequence[str]) -> str:
    """Given what the agent said between its rounds of tool calls, in order."""
    *earlier, last = said or [""]
    remarks = [Remark(text, work_after=len(earlier) - number) for number, text in enumerate(earlier)]
    return paragraphs(*reports_among(remarks, last), last)


def ending_of(run: wire.Run, answer: str, reply: str, before: RunBeforeFollowUp | None = None) -> Snapshot:
    """For a run that is no longer active. `reply` is the command that goes on with it."""
    pulls = [url for url in run.pulls if not before or url not in before.pulls]
    cost = max(0, run.dollars - (before.dollars if before else 0))
    ended = Snapshot(state="answered", answer=with_pulls(pulls, answer), cost=cost)
    status = run.status_message or wire.StatusMessage(message="")
    words = plain(status.message, 1000)
    go_on = f"{code(f'{reply} TEXT')}, which spends Warp credits."
    where = link("Open in Warp", run.session_link)
    match run.state:
        case "SUCCEEDED":
            return ended
        case "BLOCKED":
            waits = advice.then(f"⏸ Oz is waiting for you{words and ': '}{words}", f"Use {go_on}")
            return ended.but(answer=with_pulls(pulls, answer, waits))
        case "CANCELLED":
            return ended.but(state="stopped", after_stop=advice.CANCELLED)
        case "FAILED" | "ERROR":
            passing = run.state == "ERROR" if status.retryable is None else status.retryable
            otherwise = "Try again shortly." if passing else f"Mend that, then use {go_on}"
            cause = f"The run {in_words(run.state)}{words and ': '}{words}"
            error = advice.then(cause, advice.for_code(status.error_code) or otherwise)
            return ended.but(state="failed", error=f"{error} {where}".strip())
    cause = f"The run ended as {code(run.state, 60)}, which Patchbay does not know{words and ': '}{words}"
    return ended.but(state="failed", error=advice.then(cause, where or "Look at it in Warp."))
