"""Reading `--with NAME` among a command's words."""

import re

from gateway.contracts.agent import Agent
from gateway.contracts.errors import Refused
from gateway.sessions.agents import Agents
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import nearest

USAGE = "[--with AGENT]"
_OPTION = re.compile(r"(?<!\S)[-—–]{1,2}\s?with(?:\s*[=:]\s*|\s+|$)", re.IGNORECASE)
_WITHOUT_DASHES = re.compile(r"(?:^|(?<=\d)\s+)with\s+", re.IGNORECASE)
_QUOTE = "[\"'`“”‘’]?"


def take_agent(text: str, agents: Agents) -> tuple[Agent | None, str]:
    """The agent that is asked for, and the other words as they were typed."""
    if bare := _WITHOUT_DASHES.search(text):
        # Only where the words can be no folder, title or name.
        agent, rest = _named_first(text[bare.end() :], agents)
        if agent and re.fullmatch(r"#?\d*", before := text[: bare.start()].strip()):
            text = f"{before} --with {agent.name} {rest}"
    chosen: dict[str, Agent] = {}
    while option := _OPTION.search(text):
        agent, rest = _named_first(text[option.end() :], agents)
        if not agent:
            raise _no_such_agent("".join(rest.split()[:1]), agents)
        if agent.only_through:
            raise Refused(f"{agent.label} works only through `!{agent.only_through}`. {_choices(agents)}")
        chosen[agent.name], text = agent, f"{text[: option.start()].rstrip()} {rest.lstrip()}"
    if len(chosen) > 1:
        raise Refused(f"A session has one agent. Choose {' or '.join(map(code, chosen))}.")
    return next(iter(chosen.values()), None), text.strip()


def agent_called(text: str, agents: Agents) -> Agent | None:
    """If the text is nothing but the name of one that `--with` takes."""
    agent, rest = _named_first(text.strip(), agents)
    return agent if agent and not agent.only_through and not rest else None


def _named_first(text: str, agents: Agents) -> tuple[Agent | None, str]:
    """By its name, or by a label that no other has. The longest wins, as `Claude Code` does over `claude`."""
    labels = [agent.label.lower() for agent in agents.values()]
    names = {it.label.lower(): it for it in agents.values() if labels.count(it.label.lower()) == 1} | agents
    for name in sorted(names, key=len, reverse=True):
        words = r"[-_\s]".join(map(re.escape, re.split(r"[-_\s]", name)))
        if found := re.match(rf"{_QUOTE}@?{words}{_QUOTE}[.,]?(?!\S)", text, re.IGNORECASE):
            return names[name], text[found.end() :]
    return None, text


def _no_such_agent(typed: str, agents: Agents) -> Refused:
    if not typed or typed[0] in "-—–+":
        return Refused(f"Add the agent's name after `--with`. {_choices(agents)}")
    guess = nearest(typed, [agent.name for agent in agents.choosable])
    advice = f"Did you mean {code(guess)}?" if guess else f"{_choices(agents)} To add one, run `patchbay setup acp`."
    return Refused(f"There is no agent {code(typed, 40)}. {advice}")


def _choices(agents: Agents) -> str:
    return f"You can choose {', '.join(code(agent.name) for agent in agents.choosable)}."
