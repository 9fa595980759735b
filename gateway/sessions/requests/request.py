"""One thing that waits for a person."""

from bindings.ids import Conversation, derive_id
from bindings.records import Guarded, Text, Value
from gateway.contracts.people import Person, Role
from gateway.contracts.requests import Ask, Decision
from gateway.state.inbox import InboxEntry
from gateway.state.outbox import Envelope


class Outcome(Value):
    summary: Text
    """Markdown: who decided what, or why nobody needs to."""
    decision: Decision | None = None
    person: Person | None = None


class Request(Guarded):
    id: str
    code: str
    """A short name to type, such as `K7`."""
    source: str
    """Who gets the decision."""
    ask: Ask
    at: float
    session: str = ""
    """Those who may work in this session may answer."""
    turn: str = ""
    role: Role = "owner"
    """Who may answer one that has no session."""
    paused: InboxEntry | None = None
    """The command that waits for this. The person whose command it is may answer too."""
    copies: tuple[Envelope, ...] = ()
    answers: tuple[tuple[Text, ...], ...] = ()
    """To the questions that are done."""
    ticked: tuple[int, ...] = ()
    """The options chosen so far in a question that takes several."""
    outcome: Outcome | None = None

    @property
    def person(self) -> str:
        return self.paused.run_as.person if self.paused and self.paused.run_as else ""

    @property
    def remaining(self) -> Ask:
        """Without the questions that have been answered."""
        return self.ask.but(questions=self.ask.questions[len(self.answers) :])

    def is_open_to(self, person: Person) -> bool:
        """Apart from what its session allows."""
        return self.person == person.id or (not self.session and person.is_at_least(self.role))

    def is_shown_in(self, conversation: Conversation) -> bool:
        return any(copy.conversation == conversation for copy in self.copies)


def request_id(source: str, ask_id: str) -> str:
    return derive_id("request", source, ask_id)
