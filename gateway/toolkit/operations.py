"""A service's commands as rows of a table."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from gateway.contracts.adapter import Host
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.contracts.people import Role
from gateway.toolkit.commands import refuse_words
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import first_word, nearest


@dataclass(frozen=True)
class Change:
    """What a command would do, worked out by reading alone."""

    what: str
    """Markdown: the question that a confirmation asks."""
    do: Callable[[], Awaitable[Card]]
    grave: bool = False
    """It is confirmed even when a person typed it."""


def one_step(what: str, step: Callable[[], Awaitable[object]], done: Card | str, *, grave: bool = False) -> Change:
    """A change whose reply is known beforehand."""

    async def do() -> Card:
        await step()
        return done if isinstance(done, Card) else Card(text=done)

    return Change(what, do, grave)


Plan = Callable[[Call], Awaitable[Card | Change]]


def operation(
    host: Host, name: str, usage: str, summary: str, plan: Plan, role: Role = "owner", **more: object
) -> Command:
    """`more` are further fields of the Command. A change is made at most once, and views are drawn again after it.

    With no `usage`, words after it are refused, unless `checks_words=True` says that the plan has better advice.
    """
    checks_words = more.pop("checks_words", False)
    fields = {"slow": True, "confirms": True, "tool": not more.get("hidden")} | more

    async def run(call: Call) -> Card:
        if not usage and not checks_words:
            refuse_words(name, call.text)
        return await _run(host, name, plan, call, changes=not command.only_reads and not command.hidden)

    command = Command(name, summary, run, usage, role, **fields)  # type: ignore[arg-type]
    return command


def was_shown(call: Call) -> bool:
    """What it names was on a button or in a confirmation. If there is no such thing now, that is no slip."""
    return call.message.pressed or any(not decision.answers for decision in call.replies.values())


def family(head: Command, members: Sequence[Command], otherwise: str = "") -> list[Command]:
    """A service's commands. The head takes no words: any that follow it are a slip, for which there is advice."""
    names = [member.name for member in members if not member.hidden]

    async def run(call: Call) -> Card | None:
        if word := first_word(call.text)[0]:
            raise Refused(_advice(head.name, word, names, otherwise))
        return await head.run(call)

    return [replace(head, run=run), *members]


def _advice(head: str, word: str, names: Sequence[str], otherwise: str) -> str:
    if longer := [code(f"!{name}") for name in names if name.startswith(f"{head} {word} ")]:
        return f"Use {' or '.join(longer)}."
    guess = nearest(word, (name.split()[1] for name in names))
    advice = f"Did you mean `!{head} {guess}`?" if guess else f"{otherwise} See `!help {head}`.".strip()
    return f"There is no command {code(f'!{head} {word}', 40)}. {advice}"


async def _run(host: Host, name: str, plan: Plan, call: Call, *, changes: bool) -> Card:
    if isinstance(planned := await plan(call), Card):
        if changes and was_shown(call):  # there was nothing left to do, so the row is out of date
            await host.changed(name.split()[0])
        return planned
    call.confirm(planned.what, implied=not planned.grave)
    if not await host.is_first(call.id):
        raise Refused("Patchbay restarted while doing that, so it may have gone through. Look before you repeat it.")
    card = await planned.do()
    await host.changed(name.split()[0])
    return card
