"""Replies that stand for a command."""

from gateway.app.core import Core
from gateway.contracts.channel import Inbound
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.digests.replies import command_for
from gateway.sessions.access import require_role
from gateway.sessions.prompts import Prompts
from gateway.sessions.requests.cards import headline, how_to_answer
from gateway.sessions.requests.replies import as_command, is_numbers, is_yes_or_no
from gateway.state.outbox import Envelope
from gateway.toolkit.commands import parse_command

LONGEST_BARE_ANSWER = 200
LATE_WITHIN = 60
"""For how many seconds after a request has settled a bare answer is taken to be for it."""
_CLOSING_WORDS = 500
_IF_A_PROMPT = "If it was for the agent, say it in more words."


async def as_shorthand(core: Core, message: Inbound) -> str | None:
    """The command that the message stands for, if any.

    A bare `yes`, `no` or option answers the request that it quotes, or the one that is our latest message.
    Any words answer a question that they quote, unless they ask something back.

    A number with a word, such as `2 allow`, acts on that item of a digest, and any reply to a service's notice
    goes to the command that the notice names.
    """
    ref = message.reply_to or message.conversation.thread
    quoted = await core.outbox.sent_as(message.conversation, ref) if ref else None
    if quoted and quoted.replies and not parse_command(message.text):
        if message.reply_to:
            return f"!{quoted.replies} {message.text}"
        # A notice's thread can come to hold a question of ours, or a session, and then those are meant.
        binding = await core.bindings.find(message.conversation)
        if not (binding and binding.conversation == message.conversation):
            answer = await _as_answer(core, message, None, only_if_open=True)
            return answer or f"!{quoted.replies} {message.text}"
    if not message.attachments and (numbered := await command_for(core, message)):
        return f"!{numbered}"
    return await _as_answer(core, message, quoted if message.reply_to else None)


async def refuse_stray_answer(core: Core, prompts: Prompts, call: Call) -> None:
    """A request is soon not our latest message, or is settled as someone types. Their answer must not be a prompt."""
    message = call.message
    if message.reply_to or len(message.text) > LONGEST_BARE_ANSWER:
        return
    is_bare = is_yes_or_no(message.text) or is_numbers(message.text)
    settled, settled_at = await core.desk.last_settled(message.conversation) or (None, 0.0)
    is_late = settled and settled.at <= message.at <= settled_at + LATE_WITHIN and as_command(settled, message.text)
    if not (is_bare or is_late):
        return
    require_role(call.person, "member")
    _, listener = await prompts.bound(call) or (None, None)
    last = next(iter(await core.history.turns(listener.key, 1)), None) if listener else None
    spoke_at = last.ended_at if last else 0
    for request in reversed(await core.desk.waiting() if is_bare else []):
        suits = (request.ask.kind == "question") == is_numbers(message.text)
        if suits and request.is_shown_in(message.conversation) and spoke_at < request.at <= message.at:
            raise Refused(
                f"Is that for **{request.code}**? {headline(core.mask(request.ask))}\n\n"
                f"Use {how_to_answer(request)}. {_IF_A_PROMPT}"
            )
    has_asked_since = settled and last and settled.at < spoke_at <= message.at and "?" in last.answer[-_CLOSING_WORDS:]
    if is_late and settled and settled.outcome and not has_asked_since:
        raise Refused(f"**{settled.code}** is settled already. {settled.outcome.summary}\n\n{_IF_A_PROMPT}")


async def _as_answer(
    core: Core, message: Inbound, quoted: Envelope | None, *, only_if_open: bool = False
) -> str | None:
    is_short = len(message.text) <= LONGEST_BARE_ANSWER
    if message.attachments or not (is_short or quoted):
        return None
    if quoted:
        request_id = quoted.request
    else:
        latest = await core.outbox.latest(message.conversation)
        request_id = latest.request if latest and latest.at <= message.at else ""
    request = await core.desk.get(request_id) if request_id else None
    if not request or (only_if_open and request.outcome):
        return None
    if is_short and (command := as_command(request, message.text)):
        return f"!{command}"
    words = message.text.strip()
    is_words = words and not (message.reaction or parse_command(words) or words.endswith("?"))
    if quoted and is_words and request.ask.kind == "question" and not request.outcome:
        return f"!answer {request.id}.{len(request.answers)} {words}"
    return None
