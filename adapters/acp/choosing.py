"""Setting a session's mode and model. Most agents start in a mode that does not ask, and again after each load."""

from adapters.acp.abilities import Selector
from adapters.acp.line import Line
from adapters.acp.program import PATIENCE, Program
from adapters.acp.tape import Tape
from bindings.sessions import Session
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code

_COMMANDS = {"model": "model", "mode": "agent"}


def starting_mode(program: Program, tape: Tape) -> str:
    """Empty if neither the owner nor we know one that asks."""
    familiar, modes = tape.abilities.known or program.known, tape.menu.mode  # other releases have other names
    if not (wanted := program.settings.mode or (familiar.asking_mode if familiar else "")):
        return ""
    if not (spelled := modes.spelling_of(wanted)):
        advice = f"Set `mode` in {program.section} to one of {listed(modes)}."
        raise Refused(
            f"{program.label} has no mode {code(wanted)}. "
            + (advice if modes.choices else f"It has no modes, so remove `mode` from {program.section}.")
        )
    return spelled


def never_asks(program: Program, tape: Tape) -> str:
    """Markdown: a warning, unless it starts in a mode that was chosen."""
    if starting_mode(program, tape):
        return ""
    risk, modes = f"{program.label} may run commands without asking", tape.menu.mode
    if not modes.choices:
        return f"{risk}, and has no modes to choose from. See its own settings."
    return f"{risk}: it starts in {code(modes.current)}. Set `mode` in {program.section} to one of {listed(modes)}."


def listed(selector: Selector) -> str:
    return ", ".join(code(choice.name) for choice in selector.choices)


async def choose_for(program: Program, line: Line, session: Session, first_model: str) -> None:
    mode, familiar = session.mode or starting_mode(program, line.tape), line.tape.abilities.known
    if session.only_file and not mode:
        raise Refused(f"{program.label} may not ask before it acts, so it cannot be held to one file.")
    if familiar and (session.only_file or session.kind == "assistant"):  # their rules hold only where it asks
        mode = familiar.reading_mode
    model = session.model or line.tape.menu.model.spelling_of(first_model)  # which may be on offer no longer
    for kind, value in (("model", model), ("mode", mode)):  # a model can change the mode
        async with program.explaining(
            line, f"use the {kind} {code(value)}", f"Choose another with `!{_COMMANDS[kind]}`."
        ):
            await choose(line, kind, value)


async def choose(line: Line, kind: str, value: str) -> None:
    """`kind` is `mode` or `model`."""
    selector, session = getattr(line.tape.menu, kind), {"sessionId": line.tape.purpose.remote}
    if not value or value == selector.current:
        return
    if selector.option:
        await line.call(
            "session/set_config_option", session | {"configId": selector.option, "value": value}, within=PATIENCE
        )
    else:
        await line.call(f"session/set_{kind}", session | {f"{kind}Id": value}, within=PATIENCE)
