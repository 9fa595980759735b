"""A request that the agent has open: what people are shown, and what it is told of their decision."""

from dataclasses import dataclass

from adapters.acp.calls import ToolCall
from adapters.acp.forms import Form
from adapters.acp.rpc import Json, not_offered, response
from gateway.contracts.requests import Ask, Decision

PERMISSION, FORM = "session/request_permission", "elicitation/create"


@dataclass
class Pending:
    message: Json
    ask: Ask | None = None
    """None if it is not for people."""
    call: ToolCall | None = None
    form: Form | None = None
    ruling: bool | None = None
    """Whether it is allowed, if the session's rules say."""

    def reply(self, decision: Decision) -> Json | None:
        """None if the agent takes no such answer."""
        if self.form:
            if not decision.accepted:
                return response(self.message, {"action": "decline"})
            try:
                return response(self.message, {"action": "accept", "content": self.form.filled(decision.answers)})
            except ValueError:
                return None
        # Never "always": the agent would remember more than was shown, and beyond this session.
        kind = "allow_once" if decision.accepted else "reject_once"
        for option in self.message["params"]["options"]:
            if option.get("kind") == kind:
                return response(self.message, {"outcome": {"outcome": "selected", "optionId": option["optionId"]}})
        return None if decision.accepted else self.dismissal()

    def dismissal(self) -> Json:
        if self.message["method"] == PERMISSION:
            return response(self.message, {"outcome": {"outcome": "cancelled"}})
        if self.message["method"] == FORM:
            return response(self.message, {"action": "cancel"})
        return not_offered(self.message)


def in_words(ask: Ask, decision: Decision) -> str:
    """For a prompt that follows, since a reply has no room for a reason, or for an answer that fits no field."""
    if decision.accepted:
        pairs = zip(ask.questions, decision.answers, strict=False)
        return "\n".join(["My answers:", *(f"- {question.text} {', '.join(answer)}" for question, answer in pairs)])
    return f"I refused your last request. Go on with this in mind: {decision.reason}" if decision.reason else ""
