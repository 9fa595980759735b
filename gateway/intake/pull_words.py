"""`merge` and `fix` as people say them once the button's message is no longer our latest.

As a prompt, the one could have the agent do the merging, and the other would not tell it what is wrong.
"""

import re

from gateway.contracts.channel import Inbound
from gateway.projects.names import as_argument
from gateway.projects.pulls.judging import as_not_handed_over, faults_of
from gateway.projects.pulls.records import Pulls
from gateway.sessions.finder import Addressee
from gateway.sessions.requests.yes_no import plain_words
from gateway.state.outbox import Latest
from gateway.toolkit.components import Component

LONGEST = 200
_SAID = re.compile(r"(?:(?:ok|yes|please) )*(merge|land|fix)(?: (it|this)| ([\w.-]+) ?(#\d+))?(?: (?:now|please))*")


class PullWords(Component):
    _pulls: Pulls

    async def command_for(self, message: Inbound, addressee: Addressee, latest: Latest | None) -> str | None:
        is_short = message.is_only_words and not message.text[LONGEST:]
        if not (is_short and (said := _SAID.fullmatch(plain_words(message.text)))):
            return None
        verb, pronoun, name = said[1], said[2], f"{said[3]}{said[4]}" if said[3] else ""
        session = addressee.bound[1] if addressee.bound else None
        builder = session.name if session and session.kind == "builder" else None
        opened = [pull for pull in await self._pulls.all() if pull.sight and pull.state == "open"]
        meant = [pull for pull in opened if (pull.name.lower() == name if name else pull.builder == builder)]
        if verb == "fix":
            # Below anything else, "fix it" is about what the agent has just said.
            is_offered = bool(latest and any(action.command.startswith("pr fix ") for action in latest.actions))
            meant = [pull for pull in meant if faults_of(as_not_handed_over(pull)).ids and (is_offered or not pronoun)]
        if not meant:
            return None
        if verb == "land" and not name and meant[0].project:
            return f"!land {meant[0].project}"
        whose = as_argument(meant[0].builder) if meant[1:] and not name else meant[0].name
        return f"!pr {'fix' if verb == 'fix' else 'merge'} {whose}"
