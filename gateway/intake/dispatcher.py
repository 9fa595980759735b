"""Sorting what a known person wrote as a command, an answer or a prompt, and passing it on."""

import time
from contextlib import suppress
from dataclasses import replace

import structlog

from gateway.assistant.results import ToolResults
from gateway.commands.functions import Functions
from gateway.contracts.cards import Card
from gateway.contracts.channel import Channels, Inbound
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import PatchbayError, Refused
from gateway.contracts.settings import Settings
from gateway.intake.hand_overs import HandOvers
from gateway.intake.hearing import Hearing
from gateway.intake.shorthand import Shorthand, Surroundings
from gateway.intake.thanks import Thanks, is_thanks
from gateway.sessions.access import require_role
from gateway.sessions.agents import Agents
from gateway.sessions.attachments import besides_files, with_unused
from gateway.sessions.finder import Addressee, SessionFinder
from gateway.sessions.prompts import Prompts
from gateway.sessions.quoting import Quoting, cannot_read
from gateway.sessions.starter import SessionStarter
from gateway.sessions.thread_context import ThreadContext
from gateway.sessions.turn import Cause
from gateway.state.audit import Audit
from gateway.state.inbox import Inbox, InboxEntry
from gateway.toolkit.commands import CommandRegistry, parse_command
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.wording import duration, nearest
from gateway.turns.edits import CHANGED, DELETED

log = structlog.get_logger()


class Dispatcher(Component):
    _settings: Settings
    _channels: Channels
    _agents: Agents
    _commands: CommandRegistry
    _audit: Audit
    _inbox: Inbox
    _hearing: Hearing
    _quoting: Quoting
    _thread: ThreadContext
    _hand_overs: HandOvers
    _finder: SessionFinder
    _starter: SessionStarter
    _prompts: Prompts
    _shorthand: Shorthand
    _thanks: Thanks
    _results: ToolResults
    _functions: Functions

    async def dispatch(self, entry: InboxEntry, call: Call, around: Surroundings) -> Card | None:
        message, limit = entry.message, self._settings.limits.message_chars
        if entry.function:
            command = self._functions[entry.function.name].with_arguments(entry.function.arguments)
            return await self._run(entry, call, self._audit.watching(command))
        if message.change:
            raise Refused((DELETED if message.change == "deleted" else CHANGED).text)
        if len(message.text) > limit:
            raise Refused(f"The limit is {limit:,} characters a message. Send it as a file instead.")
        answer = None if entry.run_as else await self._shorthand.command_for(message, around)
        if answer and not message.is_only_words:
            what = "the file" if message.attachments else besides_files(message)[0]
            raise Refused(f"A reply here can only be text, so nothing was sent. Send it again without {what}.")
        parsed = None if message.starts_session else parse_command(answer or message.text)
        is_bare = message.is_only_words and not entry.run_as
        if is_bare and is_thanks(message.text) and self._would_prompt(parsed):
            if not answer:
                await self._shorthand.refuse_stray_answer(call, around)
            if reply := await self._thanks.reply_to(message, around.addressee):
                return reply if reply.text else self.receipt(message)
        if answer:  # by the time a slow command runs, a shorthand could stand for something else
            entry = entry.but(message=message.but(text=answer))
        elif not (entry.run_as or entry.set_apart):
            self._ask_if_stale(call)
        if message.references and self._reaches_an_agent(parsed) and call.person.is_at_least("member"):
            entry = entry.but(message=await self._quoting.spell_out(entry.message))
            call = replace(call, message=entry.message, text=entry.message.text)
            parsed = parsed and parse_command(call.text)
        if message.pressed and message.quotes:
            call = await self._hand_overs.show(call)
        if parsed or await self._is_empty(message, around.addressee):
            return await self._run_command(entry, call, *parsed or ("help", ""))
        if is_bare:
            await self._shorthand.refuse_stray_answer(call, around)
        await self._prompt(call, around.addressee)
        return None

    def _would_prompt(self, parsed: tuple[str, str] | None) -> bool:
        resolved = parsed and self._commands.resolve(*parsed)
        return not parsed or bool(resolved and resolved[0].prompts)

    def _reaches_an_agent(self, parsed: tuple[str, str] | None) -> bool:
        """Other commands need a mention's id more than its name."""
        resolved = parsed and self._commands.resolve(*parsed)
        return not resolved or resolved[0].prompts or resolved[0].takes_files

    async def _is_empty(self, message: Inbound, addressee: Addressee) -> bool:
        """A bare mention at the end of a thread points at the thread."""
        if message.text.strip() or message.attachments or message.quotes:
            return False
        if message.unread:
            raise cannot_read(message.unread)
        return not await self._thread.may_have_news(message, addressee.bound[1] if addressee.bound else None)

    async def _run_command(self, entry: InboxEntry, call: Call, name: str, text: str) -> Card | None:
        if not (resolved := self._commands.resolve(name, text)):
            if family := self._commands.under(name):
                if not (usable := [each for each in family if each in self._commands.open_to(call.person)]):
                    require_role(call.person, family[0].role)
                raise Refused(f"Use one of: {', '.join(code(f'!{each.name}') for each in usable)}.")
            await self._run_agents_command(call, name, text)
            return None
        return await self._run(entry, replace(call, text=resolved[1]), resolved[0])

    async def _run(self, entry: InboxEntry, call: Call, command: Command) -> Card | None:
        require_role(call.person, command.role)
        if command.slow and not entry.set_apart:
            self._inbox.set_apart(call.tx, entry)
            return None
        if call.message.question and not (command.tool or command.confirms):
            call.confirm(plain(call.message.question, 400))
        log.info("command", command=command.name, person=call.person.name)
        reply = with_unused(await command.run(call), command, call.message)
        self._results.confirmed(call.tx, entry, call.person, reply)
        return reply or (None if command.prompts or call.occasion else self.receipt(entry.message))

    def receipt(self, message: Inbound) -> Card | None:
        channel = self._channels.get(message.conversation.channel)
        return Card() if channel and channel.abilities.receipts else None

    def _ask_if_stale(self, call: Call) -> None:
        age = time.time() - call.message.at
        if age > self._settings.timing.stale_after:
            require_role(call.person, "member")
            call.confirm(
                f"This was written {duration(age)} ago. Run it now?\n\n> {plain(call.text, 300) or '(a file)'}"
            )

    async def _prompt(self, call: Call, addressee: Addressee | None) -> None:
        text = call.text.strip()
        if self._hearing.is_needed(call.message):
            call, text = await self._hearing.hear(call)
            addressee = addressee if addressee and addressee.speaker else None  # a binding may have changed meanwhile
        binding, session = await self._starter.bound_or_new(call, addressee)
        await self._prompts.enqueue(session, text, call.person, Cause.of(call), binding=binding)

    async def _run_agents_command(self, call: Call, name: str, text: str) -> None:
        found = await self._finder.bound(call)
        agent = self._agents.of(found[1]) if found else self._agents.default
        ours = self._commands.names(call.person)
        theirs: dict[str, str] = {}
        was_asked = False
        # The agent's commands can run a shell, which an assistant must not. And a typo is not worth starting it for.
        is_coding = found[1].kind != "assistant" if found else not await self._starter.assistant_for(call)
        if (
            is_coding
            and call.person.is_at_least("member")
            and (agent.health().state == "up" or not nearest(name, ours))
        ):
            with suppress(PatchbayError):
                folder = await agent.check_folder(found[1].folder if found else self._agents.root)
                theirs = {choice.name.lower(): choice.name for choice in await agent.commands(folder)}
                was_asked = True
        if name in theirs:
            return await self._prompts.forward(call, f"{theirs[name]} {text}".strip(), "command")
        guesses = self._commands.ending_in(name, call.person) or filter(None, [nearest(name, [*ours, *theirs])])
        guess = " or ".join(f"`!{each}`" for each in guesses)
        as_prompt = ", or leave out the `!` to send it as a prompt" if call.person.is_at_least("member") else ""
        advice = f"Did you mean {guess}?" if guess else f"See `!help`{as_prompt}."
        none_of_its_own = f" {agent.label} offers none of its own." if was_asked and not theirs and not guess else ""
        raise Refused(f"There is no command {code('!' + name, 40)}.{none_of_its_own} {advice}")
