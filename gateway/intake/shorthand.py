"""Replies that stand for a command."""

import re
from dataclasses import dataclass

from bindings.store import DAY
from gateway.contracts.channel import Inbound
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.digests.replies import NumberedReplies
from gateway.intake.pull_words import PullWords
from gateway.projects.drafts.documents import can_be_followed
from gateway.sessions.access import require_role
from gateway.sessions.finder import Addressee, SessionFinder
from gateway.sessions.history import History
from gateway.sessions.requests.cards import headline, how_to_answer
from gateway.sessions.requests.replies import as_command, is_numbers, is_yes_or_no, takes_yes_or_no
from gateway.sessions.requests.request import Request
from gateway.sessions.requests.store import RequestStore
from gateway.sessions.requests.yes_no import plain_words, yes_or_no
from gateway.state.outbox import Envelope, Latest, Outbox
from gateway.state.tasks import together
from gateway.toolkit.commands import parse_command
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker

LONGEST_BARE_ANSWER = 200
LATE_WITHIN = 60
"""For how many seconds after a request has settled a bare answer is taken to be for it."""
PRESS_WITHIN = 120
"""Limit (prompting, seconds): How long typing a button's label presses it, in a chat that needs a mention."""
_APPROVING = re.compile(
    r"(?:(?:yes|ok|okay|great|perfect|👍)[ .!]*)?"
    r"(?:(?:approved|(?:i )?approve(?: it)?|looks good(?: to me)?|lgtm)[ .!]*){1,2}"
    r"(?:(?:thanks|thank you|please|[👍👌✅🙏])[ .!]*)*"
)
_CLOSING_WORDS = 500
_IF_A_PROMPT = "If it was for the agent, say it in more words."


@dataclass(frozen=True)
class Surroundings:
    """All that a message is read against, fetched side by side."""

    addressee: Addressee
    latest: Latest | None
    settled: tuple[Request, float] | None


class Shorthand(Component):
    _mask: Masker
    _outbox: Outbox
    _history: History
    _requests: RequestStore
    _finder: SessionFinder
    _numbered: NumberedReplies
    _pull_words: PullWords

    async def surroundings(self, message: Inbound) -> Surroundings:
        place = message.conversation
        reads = self._finder.addressee(message), self._outbox.latest(place), self._requests.last_settled(place)
        addressee, latest, settled = await together(*reads)
        if latest and _may_follow(message, latest):
            addressee = await self._finder.if_a_drafter(latest.session, addressee, place)
        return Surroundings(addressee, latest, settled)

    async def command_for(self, message: Inbound, around: Surroundings) -> str | None:
        """The command that the message stands for, if any.

        A bare `yes`, `no` or option answers the request that it quotes, or the one that is our latest message.
        Any words answer a question that they quote, unless they ask something back.

        A number with a word, such as `2 allow`, acts on that item of a digest, and any reply to a service's notice
        goes to the command that the notice names. A button's label presses it.
        """
        quoted, binding = around.addressee.quoted, around.addressee.binding
        if quoted and quoted.replies and not parse_command(message.text):
            if pressed := await self._as_press(message, around):
                return pressed
            if message.reply_to:
                return f"!{quoted.replies} {message.text}"
            # A notice's thread can come to hold a question of ours, or a session, and then those are meant.

            if not (binding and binding.conversation == message.conversation):
                answer = await self._as_answer(message, around, None, only_if_open=True)
                return answer or f"!{quoted.replies} {message.text}"
        if message.is_only_words and (numbered := await self._numbered.command_for(message, quoted)):
            return f"!{numbered}"
        answer = await self._as_answer(message, around, quoted if message.reply_to else None)
        command = answer or await self._as_press(message, around)
        return command or await self._pull_words.command_for(message, around.addressee, around.latest)

    async def _as_press(self, message: Inbound, around: Surroundings) -> str | None:
        """On the message that it quotes, or else our latest."""
        quoted, latest = around.addressee.quoted, around.latest
        if not message.is_only_words or len(message.text) > LONGEST_BARE_ANSWER:
            return None
        if message.reply_to:
            card = await self._outbox.card_of(quoted) if quoted else None
            actions = card.actions if card and not card.live else ()
        else:
            actions = latest.actions if latest and _is_right_below(message, latest, around.addressee) else ()
        typed = "approve" if actions and await self._approves(message, around) else plain_words(message.text)
        commands = {action.command for action in actions if plain_words(action.label) == typed and not action.asks}
        return f"!{commands.pop()}" if len(commands) == 1 else None

    async def _approves(self, message: Inbound, around: Surroundings) -> bool:
        """Only as a quote, or below a draft. If the draft came with a question, a `yes` answers that instead."""
        is_plain, bound = _APPROVING.fullmatch(plain_words(message.text)), around.addressee.bound
        if not (is_plain or yes_or_no(message.text)):
            return False
        above = around.addressee.quoted if message.reply_to else around.latest
        if not (above and bound and bound[1].kind == "drafter" and bound[1].key == above.session):
            return bool(message.reply_to)
        return bool(is_plain) or not ((last := await self._history.last(above.session)) and "?" in last.answer)

    async def refuse_stray_answer(self, call: Call, around: Surroundings) -> None:
        """A request is soon not our latest message, or is settled as someone types. The answer must not be a prompt."""
        message = call.message
        if message.reply_to or len(message.text) > LONGEST_BARE_ANSWER:
            return
        is_bare = is_yes_or_no(message.text) or is_numbers(message.text)
        settled, settled_at = around.settled or (None, 0.0)
        is_late = settled and settled.at <= message.at <= settled_at + LATE_WITHIN and as_command(settled, message.text)
        if not (is_bare or is_late):
            return
        require_role(call.person, "member")
        last = await self._history.last(bound[1].key) if (bound := around.addressee.bound) else None
        spoke_at = last.ended_at if last else 0
        for request in reversed(await self._requests.waiting() if is_bare else []):
            suits = request.ask.kind == "question" if is_numbers(message.text) else takes_yes_or_no(request)
            if suits and request.is_shown_in(message.conversation) and spoke_at < request.at <= message.at:
                raise Refused(
                    f"Is that for **{request.code}**? {headline(self._mask(request.remaining))}\n\n"
                    f"Use {how_to_answer(request)}. {_IF_A_PROMPT}"
                )
        has_asked_since = (
            settled and last and settled.at < spoke_at <= message.at and "?" in last.answer[-_CLOSING_WORDS:]
        )
        if is_late and settled and settled.outcome and not has_asked_since:
            raise Refused(f"**{settled.code}** is settled already. {settled.outcome.summary}\n\n{_IF_A_PROMPT}")

    async def _as_answer(
        self, message: Inbound, around: Surroundings, quoted: Envelope | None, *, only_if_open: bool = False
    ) -> str | None:
        is_short = len(message.text) <= LONGEST_BARE_ANSWER
        if not (message.is_only_words and (is_short or quoted)):
            return None
        if quoted:
            request_id = quoted.request
        else:
            request_id = around.latest.request if around.latest and around.latest.at <= message.at else ""
        request = await self._requests.get(request_id) if request_id else None
        if not request or (only_if_open and request.outcome):
            return None
        if is_short and (command := as_command(request, message.text)):
            return f"!{command}"
        words = message.text.strip()
        is_words = words and not (message.reaction or parse_command(words) or words.endswith("?"))
        if quoted and is_words and request.ask.kind == "question" and not request.outcome:
            return f"!answer {request.id}.{len(request.answers)} {words}"
        return None


def _may_follow(message: Inbound, latest: Latest) -> bool:
    """Right below a draft, what is written is a reply to it. So is a second message, which its status may overtake."""
    was_seen = latest.at <= message.at or not latest.actions
    return can_be_followed(message) and not message.reply_to and was_seen and message.at - latest.at < DAY


def _is_right_below(message: Inbound, latest: Latest, addressee: Addressee) -> bool:
    hears_all = message.direct or (addressee.binding and addressee.binding.trigger == "all")
    return message.at - latest.at >= 0 and bool(hears_all or message.at - latest.at < PRESS_WITHIN)
