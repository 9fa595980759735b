"""Fetching the files of a message, within the stated limits."""

from bindings.sessions import Session
from gateway.contracts.cards import Card, File
from gateway.contracts.channel import Channels, Inbound
from gateway.contracts.commands import Command
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.settings import Settings
from gateway.sessions.agents import Agents
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs

MEGABYTE = 1024 * 1024
_QUOTES = {
    "forwarded": "the forwarded message",
    "replied to": "the message that you replied to",
    "linked": "the linked message",
    "attached": "what was attached",
}


def with_unused(reply: Card | None, command: Command, message: Inbound) -> Card | None:
    if message.is_only_words or command.prompts or command.takes_files:
        return reply
    card, advice = reply or Card(), "Send files with a prompt." if message.attachments else "Send it with a prompt."
    names = ", ".join([*(code(each.name, 80) for each in message.attachments), *besides_files(message)])
    return card.but(text=paragraphs(card.text, f"📎 That command did not use {names}. {advice}"))


def besides_files(message: Inbound) -> list[str]:
    """What else it has apart from its words, as Markdown."""
    named = (_QUOTES[quote.how] for quote in message.quotes if quote.how in _QUOTES)
    return [*dict.fromkeys(named), *message.unread]


class Attachments(Component):
    _settings: Settings
    _channels: Channels
    _agents: Agents

    async def for_prompt(self, session: Session, message: Inbound | None) -> list[File]:
        """Raises Refused for a file that could never reach the session."""
        files = await self.fetch(message) if message else []
        if not files or session.kind == "assistant" or self._agents.can_reach_files_of(session):
            return files
        return [self._agents.of(session).accept(file) for file in files]

    def can_join_work_of(self, session: Session) -> bool:
        """Whether any file can be handed over in the middle of a turn."""
        return session.kind != "assistant" and self._agents.can_reach_files_of(session)

    async def fetch(self, message: Inbound) -> list[File]:
        limits = self._settings.limits
        if len(message.attachments) > limits.attachments:
            raise Refused(f"The limit is {limits.attachments} files a message. Send fewer.")
        for attachment in message.attachments:
            if attachment.size > limits.attachment_mb * MEGABYTE:
                raise Refused(
                    f"{code(attachment.name)} is over the {limits.attachment_mb} MB limit. Send a part of it."
                )
        files = []
        for attachment in message.attachments:
            try:
                channel = self._channels[message.conversation.channel]
                content = await channel.download(attachment, limits.attachment_mb * MEGABYTE)
            except Unavailable as error:
                raise Refused(f"{code(attachment.name)} could not be fetched. {error} Send it again.") from error
            files.append(File(name=attachment.name, mime=attachment.mime, content=content))
        return files

    async def text_of(self, message: Inbound) -> str:
        try:
            text = "\n\n".join(file.content.decode("utf-8-sig") for file in await self.fetch(message))
        except UnicodeDecodeError:
            raise Refused("That file is not UTF-8 text. Send a text file, or type the answer.") from None
        if len(text) > (limit := self._settings.limits.message_chars):
            raise Refused(f"The limit is {limit:,} characters an answer. Send a shorter file.")
        return text
