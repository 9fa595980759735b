"""A project's spec, plan, review and rules: reading one, and showing it with the step that comes next."""

from dataclasses import dataclass

from bindings.ids import Conversation
from bindings.projects import Project
from gateway.contracts.cards import Action, Card, File
from gateway.contracts.channel import Inbound
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.projects.checks.standing import Standings
from gateway.projects.drafts.shown_versions import ShownVersions, subject_of, version_of
from gateway.projects.drafts.words import without_title
from gateway.projects.files import Files
from gateway.projects.projects import GATES, label
from gateway.sessions.notices import reply_to
from gateway.state.outbox import Outbox
from gateway.state.whereabouts import API_CHANNEL
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.masking import Masker
from gateway.toolkit.splitting import cut
from gateway.toolkit.wording import dotted

LONGEST_EXCERPT = 2500
DRAFTED = ("spec", "plan", "rules")


@dataclass(frozen=True)
class ProjectDocument:
    project: Project
    kind: str
    path: str
    text: str
    terms: str = ""
    """Markdown: what else an approval agrees to."""

    @property
    def version(self) -> str:
        return version_of(self.path, self.text + self.terms)

    @property
    def subject(self) -> tuple[str, str]:
        return subject_of(self.project, self.kind)

    @property
    def approves(self) -> str:
        """The gate that waits for it, if any. A review is optional, so the plan or spec may stand in for that."""
        gate = "rules" if self.terms else gate_of(self.project)[0]
        return gate if self.kind == (kind_to_read(self.project) if gate == "review" else gate) else ""


def gate_of(project: Project) -> tuple[str, str]:
    """The kind of document that is next to be approved, and the status that this gives. Empty between gates."""
    return GATES.get(project.status, ("", ""))


def kind_to_read(project: Project) -> str:
    """The document that is next to be approved, or else the one that says most."""
    return next((kind for kind in (gate_of(project)[0], "plan", "spec") if kind in project.files), "")


def next_step(project: Project) -> Action | None:
    """Towards a builder, when no approval is due."""
    if project.status == "planned":
        return Action(label="Start", command=f"builder start {project.id}", style="primary")
    if (kind := gate_of(project)[0]) not in DRAFTED:
        return None
    if kind in project.files:
        return _to_show(project, kind)
    return Action(label=f"Draft the {kind}", command=f"draft {project.id} {kind}", style="primary")


def as_file(path: str, text: str) -> File:
    return File(name=path.rpartition("/")[2], mime="text/markdown", content=text.encode())


def excerpt(text: str, rest_is_at: str, longest: int = LONGEST_EXCERPT) -> str:
    return f"{cut(text, longest)[0]}\n\n_{rest_is_at}_" if len(text) > longest else text


class Documents(Component):
    _mask: Masker
    _outbox: Outbox
    _files: Files
    _shown: ShownVersions
    _standings: Standings

    async def read(self, project: Project, kind: str) -> ProjectDocument:
        """One that the list names."""
        if not (path := project.files.get(kind)):
            draft = f", or use `!draft {project.id} {kind}`" if kind in DRAFTED else ""
            missing = plain(kind, 20) or "such file"
            raise Refused(f"{label(project)} names no {missing}. Add it under `files` in the list{draft}.")
        [file] = await self._files.read(path)
        if not file.exists:
            raise Refused(f"The workspace has no file {code(path)}. Write it, or correct `files` in the list.")
        return ProjectDocument(project, kind, path, file.text)

    async def show(self, call: Call, document: ProjectDocument, warning: str = "", drafter: str = "") -> Card:
        """As the command's reply. While the document awaits approval, a reply to that message amends it.

        `drafter` is the key of the session that wrote it, if any.
        """
        checks = await self._standings.for_a_gate(project=document.project.id) if document.approves == "review" else ""
        if not can_be_replied_to(call.conversation) or document.approves not in DRAFTED:
            drafter = ""
        card = choices(document, takes_replies=can_be_replied_to(call.conversation))
        if drafter:
            card = self.as_draft(document, with_later(card, document.project.id, call.message), lead=warning)
        else:
            title = f"{label(document.project)} · {code(document.path)}"
            if document.approves:
                card = card.but(footer=dotted(f"Approve with `!{_approval(document)}`", card.footer))
            card = self._with_text(card, document, paragraphs(warning, checks, title), document.text, LONGEST_EXCERPT)
        if document.approves and not call.by_agent:
            await self._shown.note(call, document.subject, document.version)
        if document.approves in DRAFTED:
            amend = f"amend {document.project.id} {document.kind}:"
            self._outbox.show(call.tx, reply_to(call).but(session=drafter, replies="" if drafter else amend), card)
        return card

    def as_draft(self, document: ProjectDocument, card: Card, lead: str, longest: int = LONGEST_EXCERPT) -> Card:
        """Under one title, which stands for its session's name, its path and a heading that says no more."""
        text = without_title(document.text, document.kind, document.project.title)
        return self._with_text(card, document, paragraphs(title_of_draft(document), lead), text, longest)

    def _with_text(self, card: Card, document: ProjectDocument, lead: str, text: str, longest: int) -> Card:
        body = excerpt(text := self._mask(text), "The whole file is attached.", longest)
        files = (as_file(document.path, self._mask(document.text)),) if body != text else ()
        return card.but(text=paragraphs(lead, body, document.terms), files=files)


def title_of_draft(document: ProjectDocument) -> str:
    return f"**{plain(drafter_name(document.project, document.kind))}** · {plain(document.project.title)}"


def drafter_name(project: Project, kind: str) -> str:
    return f"{project.id}-{kind}"


def choices(document: ProjectDocument, *, takes_replies: bool) -> Card:
    """A document's footer and buttons."""
    project, kind = document.project, document.kind
    others = [_to_show(project, other) for other in ("spec", "plan") if other != kind and other in project.files]
    if not document.approves:
        return Card(actions=tuple(dict.fromkeys(filter(None, [next_step(project), *others]))))
    approve = f"{_approval(document)} @{document.version}"
    amend = "Reply “approve”, or what to change" if takes_replies else f"To change it, use `!amend {project.id} TEXT`"
    return Card(
        footer=amend if document.approves in DRAFTED else "",
        actions=(Action(label="Approve", command=approve, style="primary"), *others),
    )


def with_later(card: Card, id: str, message: Inbound | None) -> Card:
    """Where the next message goes to the draft, there must be a way to talk of something else."""
    if not (message and can_be_followed(message)):
        return card
    return card.but(actions=(*card.actions, Action(label="Later", command=f"draft later {id}")))


def can_be_followed(message: Inbound) -> bool:
    """Whether a reply to a draft needs no quote there."""
    return message.direct and can_be_replied_to(message.conversation)


def can_be_replied_to(place: Conversation) -> bool:
    """One message among others: a thread's go to its session, and a terminal cannot quote."""
    return not place.thread and place.channel != API_CHANNEL


def _approval(document: ProjectDocument) -> str:
    return f"project {document.project.id} approve {document.approves}"


def _to_show(project: Project, kind: str) -> Action:
    return Action(label=f"Show the {kind}", command=f"project {project.id} show {kind}")
