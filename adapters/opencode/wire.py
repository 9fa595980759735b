"""OpenCode's tool parts, requests and errors, in Patchbay's terms."""

import re
from typing import Literal

from adapters.opencode.client import Json
from gateway.contracts.events import Step, Tokens
from gateway.contracts.requests import Ask, Option, Question
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.provider_errors import OUT_OF_QUOTA, STALE_LOGIN
from gateway.toolkit.steps import end_of_output, relative, run_in

_Kind = Literal["command", "edit", "read", "search", "delegate", "other"]
_TOOLS: dict[str, tuple[_Kind, str]] = {
    "bash": ("command", "command"),
    "edit": ("edit", "filePath"),
    "write": ("edit", "filePath"),
    "apply_patch": ("edit", ""),
    "read": ("read", "filePath"),
    "webfetch": ("read", "url"),
    "list": ("read", "path"),
    "glob": ("search", "pattern"),
    "grep": ("search", "pattern"),
    "websearch": ("search", "query"),
    "task": ("delegate", "description"),
}
TO_DO_TOOLS = {"todowrite", "todoread"}
_SHOWN_ELSEWHERE = {*TO_DO_TOOLS, "question"}
_STATES: dict[str, Literal["running", "done", "failed"]] = {
    "running": "running",
    "completed": "done",
    "error": "failed",
}
_PERMISSIONS = {
    "bash": "run this command",
    "edit": "change this file",
    "read": "read this file",
    "webfetch": "fetch this address",
    "websearch": "search the web for this",
    "task": "start this sub-agent",
    "external_directory": "go outside its folder",
    "doom_loop": "make the same call yet again",
}
LOG_IN = "Renew it with `opencode auth login`"


def step(part: Json, folder: str) -> Step | None:
    tool, state = part["tool"], part["state"]
    if tool in _SHOWN_ELSEWHERE or state["status"] not in _STATES:
        return None
    kind, argument = _TOOLS.get(tool, ("other", ""))
    target = str(state["input"].get(argument) or tool)
    output, exit_code = state.get("error", ""), None
    if kind == "command" and state["status"] == "completed":
        output, exit_code = state["output"].removeprefix("(no output)"), state["metadata"].get("exit")
    return Step(
        id=part["id"],
        kind=kind,
        target=relative(target, folder) if argument == "filePath" else target,
        state=_STATES[state["status"]],
        exit_code=exit_code,
        output=end_of_output(output),
    )


def unpriced(call: Json) -> Tokens | None:
    """Of an assistant message or its `step-finish` part. A model with no price is reported as costing nothing."""
    used = call.get("tokens") or {}
    cache = used.get("cache") or {}
    tokens = Tokens(
        input=int(used.get("input", 0) + cache.get("write", 0)),
        output=int(used.get("output", 0) + used.get("reasoning", 0)),
        cached=int(cache.get("read", 0)),
    )
    return None if call.get("cost") or tokens == Tokens() else tokens


def permission(asked: Json, folder: str, *, by_subagent: bool) -> Ask:
    name, details = asked["permission"], asked.get("metadata") or {}
    targets = list(asked["patterns"])
    if name == "bash":
        targets = [details["command"]] if details.get("command") else targets
    elif name == "edit" and len(targets) == 1 and str(details.get("filepath")).startswith("/"):
        targets = [relative(details["filepath"], folder)]
    elif name == "external_directory" and details.get("command"):
        targets.append(details["command"])
    diff = details.get("diff") or ""
    ask = Ask(
        id=asked["id"],
        kind="permission",
        title=_PERMISSIONS.get(name) or f"use {code(name)}",
        tool="shell" if name == "bash" else name,
        targets=tuple(targets),
        diff=diff[max(diff.find("@@"), 0) :] if len(targets) == 1 else diff,
        by_subagent=by_subagent,
    )
    return run_in(ask, str(asked.get("workdir") or "."), folder)


def question(asked: Json, *, by_subagent: bool) -> Ask:
    questions = tuple(
        Question(
            text=each["question"],
            options=tuple(Option(label=o["label"], description=o.get("description", "")) for o in each["options"]),
            multiple=bool(each.get("multiple")),
        )
        for each in asked["questions"]
    )
    return Ask(
        id=asked["id"], kind="question", questions=questions or (Question(text="Go on?"),), by_subagent=by_subagent
    )


def is_abort(error: Json) -> bool:
    return bool(error.get("name") == "MessageAbortedError")


def is_limit(error: Json) -> bool:
    """Some providers say it with 400 or 403, or inside a stream that began well."""
    status = (error.get("data") or {}).get("statusCode")
    says_so = status in (None, 400, 403) and OUT_OF_QUOTA.search(cause(error))
    return error.get("name") == "APIError" and bool(status in (402, 429) or says_so)


def is_about_the_login(error: Json) -> bool:
    """A subscription's token that cannot be renewed fails before any call to the model, as an unknown error."""
    status = (error.get("data") or {}).get("statusCode")
    is_refused = error.get("name") == "ProviderAuthError" or status in (401, 403)
    return not is_limit(error) and bool(is_refused or STALE_LOGIN.search(cause(error)))


def first_line(message: str) -> str:
    """The rest can be a stack trace or a provider's response."""
    return re.sub(r"^(\w*Error: )+", "", message.strip()).partition("\n")[0]


def cause(error: Json) -> str:
    return first_line(str((error.get("data") or {}).get("message") or error.get("name", "Error")))


def explain(error: Json) -> str:
    """The cause and what to do."""
    # Long enough that a key quoted in it stays whole, for the mask to find.
    name, said = error.get("name", "Error"), plain(cause(error), 1000).rstrip(".")
    if is_about_the_login(error):
        advice = f"{LOG_IN}, or choose another model with `!model`."
        return f"The login to the model's provider has expired or was refused: {said}. {advice}"
    if is_limit(error):
        advice = "Check the provider's limits and credit, or choose another with `!model`."
    elif name == "ContextOverflowError":
        advice = "Free some room with `!compact`, or start afresh with `!new`."
    elif re.search("no providers|no models|model ?not ?found", said, re.IGNORECASE):
        advice = "See the models with `!model`."
    else:
        advice = "Send it again, or start afresh with `!new`."
    who = "The model's provider failed" if name == "APIError" else "OpenCode failed"
    return f"{who}: {said}. {advice}"
