"""Starting a process for a session, and having it open that session or load it again."""

from dataclasses import dataclass

from adapters.acp import troubles
from adapters.acp.known import TOOL_SERVER
from adapters.acp.line import Line
from adapters.acp.program import Program
from adapters.acp.records import Held
from adapters.acp.rpc import Json, Rejected, text_block
from adapters.acp.tape import Purpose
from bindings.ids import derive_id
from bindings.sessions import Session
from gateway.contracts.errors import Refused
from gateway.toolkit.file_links import HOW_TO_SEND
from gateway.toolkit.markdown import paragraphs


@dataclass(frozen=True)
class Tools:
    url: str
    token: str
    search: bool


def brief_of(session: Session) -> str:
    return paragraphs(session.brief, "" if session.kind in ("assistant", "drafter") else HOW_TO_SEND)


def fingerprint(program: Program, session: Session, tools: Tools | None, sandbox: str) -> str:
    """It changes when a process that was started earlier would no longer do."""
    settings, given = program.settings, (tools.url, tools.token, str(tools.search)) if tools else ()
    started_with = (settings.command, str(sorted(settings.env.items())), sandbox)
    return derive_id(*started_with, session.folder, session.only_file, brief_of(session), *given)


def no_assistant(program: Program) -> Refused:
    return Refused(f"{program.label} cannot be kept from running commands, so it cannot be an assistant.")


async def open_session(
    program: Program, line: Line, session: Session, held: Held, tools: Tools | None, purpose: Purpose
) -> Held:
    """`purpose` is completed, and goes on the tape last: without it, a start was cut short."""
    async with program.explaining(line):
        await program.start(line, session.folder)
    abilities, remark = line.tape.abilities, ""
    async with program.explaining(line, "open the session"):
        params = _parameters(program, line, session, tools)
        if not await _load(program, line, params, held):
            if held.has_history:
                remark = f"{program.label} no longer had this session, so it has forgotten the earlier turns"
            made = await program.open(line, "session/new", params)
            held = Held(remote=made["sessionId"], line=held.line, first_model=line.tape.menu.model.current)
            purpose = purpose.but(cost=0)
        purpose = purpose.but(remote=held.remote, keep_running=not abilities.loads_with, remark=remark)
        await line.send(purpose.model_dump())
    return held


async def _load(program: Program, line: Line, params: Json, held: Held) -> bool:
    if not held.remote or not (method := line.tape.abilities.loads_with):
        return False
    try:
        await program.open(line, method, params | {"sessionId": held.remote})
    except Rejected as rejection:
        if held.has_history and not troubles.is_about_a_lost_session(rejection.error):
            raise
        return False
    return True


def _parameters(program: Program, line: Line, session: Session, tools: Tools | None) -> Json:
    abilities, familiar = line.tape.abilities, line.tape.abilities.known
    params: Json = {"cwd": session.folder, "mcpServers": []}
    if abilities.takes_a_brief and (brief := brief_of(session)):
        params["systemPrompt"] = {"mode": "append", "content": [text_block(brief)]}
    if session.kind != "assistant":
        return params | ({"_meta": familiar.extras} if familiar and familiar.extras else {})
    if not (tools and familiar and familiar.without_tools):
        raise no_assistant(program)
    headers = [{"name": "Authorization", "value": f"Bearer {tools.token}"}]
    server = {"type": "http", "name": TOOL_SERVER, "url": tools.url, "headers": headers}
    return params | {"mcpServers": [server], "_meta": familiar.without_tools(tools.search)}
