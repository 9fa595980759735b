"""Talking to the person at the terminal, for `patchbay setup` and `patchbay doctor`."""

import asyncio
import logging
import os
import shutil
import signal
import sys
import textwrap
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import click
import structlog
from pydantic import BaseModel, SecretStr, ValidationError

from gateway.contracts.checks import Finding, State
from gateway.contracts.errors import PatchbayError, Refused, Unavailable
from gateway.contracts.typed import unwrap as unwrap
from gateway.toolkit.markdown import as_text

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

WIDEST = 100
_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "fault": ("✗", "red")}


class Skipped(Exception):
    """The person typed `skip`, or gave nothing where something is needed."""


class _Again(Exception):
    """The answer is withdrawn, and the person knows why."""


def heading(title: str) -> None:
    click.secho(f"\n{title}", bold=True)


def say(markdown: str, mark: str = "") -> None:
    """Wrapped in a terminal. `code` keeps its marks, so that a command stands out from its sentence."""
    width = min(shutil.get_terminal_size().columns, WIDEST) if sys.stdout.isatty() else sys.maxsize
    indent, lines = " " * len(click.unstyle(mark)), []
    for line in readable(markdown).splitlines():
        lines += textwrap.wrap(line, width - len(indent), break_long_words=False, break_on_hyphens=False)
    click.echo((mark + f"\n{indent}".join(lines)).rstrip())


def readable(markdown: str) -> str:
    """Without escapes, and without the control characters that another program's words could bring to a terminal."""
    pieces = markdown.split("`")
    pieces[::2] = map(as_text, pieces[::2])
    return "".join(each for each in "`".join(pieces) if each == "\n" or each.isprintable())


def tell(state: State, markdown: str) -> None:
    symbol, colour = _MARKS[state]
    say(markdown, click.style(f"{symbol} ", fg=colour))


def show(finding: Finding) -> None:
    tell(finding.state, f"{finding.subject}: {finding.text}")


def confirm(question: str, default: bool = False) -> bool:
    def understand(typed: str) -> bool:
        if typed.lower() not in ("y", "yes", "n", "no"):
            raise Refused("Type y or n.")
        return typed.lower().startswith("y")

    return ask(question, "y" if default else "n", understand, hint="Y/n" if default else "y/N")


def offer_link(url: str) -> None:
    click.echo(f"\n{url}\n")
    has_screen = sys.platform == "darwin" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if has_screen and sys.stdin.isatty() and confirm("Open it in your browser?", default=True):
        click.launch(url)


def choose(question: str, options: Mapping[str, str], default: str) -> str:
    """`options` are words with what each means. A number does as well as its word."""
    width = max(map(len, options))
    for number, (word, meaning) in enumerate(options.items(), 1):
        say(meaning, f"  {number}. {word:{width}}  ")

    def understand(typed: str) -> str:
        typed = typed.lower().rstrip(".")
        meant = [word for number, word in enumerate(options, 1) if typed == str(number) or word.startswith(typed)]
        if len(meant) != 1:
            raise Refused(f"Type {' or '.join(options)}, or its number.")
        return meant[0]

    return ask(question, default, understand)


def ask(question: str, default: str, understand: Callable[[str], T], *, hint: str = "", secret: bool = False) -> T:
    """Asks until `understand` raises no PatchbayError. Enter gives the default, or with none, raises Skipped."""
    while True:
        if secret:
            hint = f"hidden; Enter keeps {hidden(default)}" if default else "hidden; Enter skips"
        prompt = f"{question} [{hint or default or 'Enter skips'}]"
        typed = click.prompt(prompt, "", hide_input=secret and sys.stdin.isatty(), show_default=False)
        if (answer := unwrap(typed) or default).lower() in ("", "skip"):
            raise Skipped
        try:
            return understand(answer)
        except _Again:
            pass
        except PatchbayError as error:
            tell("fault", str(error))
            if answer == default:  # or Enter would be no way out
                default = ""


def ask_secret(question: str, current: object, check: Callable[[str], object] = str) -> SecretStr:
    def understand(typed: str) -> SecretStr:
        name, equals, value = typed.removeprefix("export ").partition("=")
        if equals and name.strip().lower().endswith(("token", "secret", "password")):  # a whole line of a file
            typed = unwrap(value)
        check(typed)
        return SecretStr(typed)

    return ask(question, str(current or ""), understand, secret=True)


def hidden(secret: str) -> str:
    """Enough to tell two long ones apart."""
    return f"…{secret[-4:]}" if len(secret) >= 24 else "••••"


def valid(model: type[M], values: Mapping[str, object]) -> M:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        words = (*map(str, problem["loc"][-1:]), problem["msg"].removeprefix("Value error, "))
        raise Refused(f"{': '.join(words)}.") from None


def try_out(trial: Coroutine[Any, Any, list[Finding]]) -> None:
    """Show how an answer fared. If the other side cannot be asked just now, the person may keep it untried."""
    try:
        for finding in wait_for(trial):
            show(finding)
    except Unavailable as error:
        tell("warning", str(error))
        if not confirm("Keep it untried?"):
            raise _Again from None


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """Closing the terminal cancels it as Ctrl-C does, so that it stops what it has started."""

    async def guarded() -> T:
        task, loop = asyncio.current_task(), asyncio.get_running_loop()
        assert task
        for number in (signal.SIGHUP, signal.SIGTERM):
            with suppress(RuntimeError):  # only the main thread gets signals
                loop.add_signal_handler(number, task.cancel)
        return await work

    try:
        with without_logs():
            return asyncio.run(guarded())
    except asyncio.CancelledError:
        raise click.Abort from None


@contextmanager
def without_logs() -> Iterator[None]:
    """What matters in them is told in other words."""
    before = structlog.get_config()["wrapper_class"]
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.CRITICAL))
    try:
        yield
    finally:
        structlog.configure(wrapper_class=before)
