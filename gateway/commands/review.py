"""A session's changes as documents, and what an editor sends back: comments on lines, and selections."""

from collections.abc import Sequence

from bindings.sessions import Session
from gateway.commands.group import WorkshopGroup
from gateway.contracts.agent import FileChange
from gateway.contracts.cards import Card, Document, File, Row
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.contracts.requests import Option, Question
from gateway.intake.access import require_role
from gateway.toolkit.editing import read_review
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import count, first_argument

MAX_FILES = 500


def file_rows(session: Session, files: Sequence[FileChange]) -> tuple[Row, ...]:
    def row(file: FileChange) -> Row:
        path = file.path.removeprefix(f"{session.folder}/")
        before, after = (f"file {session.key} {side} {path}" for side in ("old", "new"))
        document = Document(name=path, read=after, before=before, review=f"feedback {session.key}", session=session.key)
        return Row(text=f"{code(file.path)} +{file.added} −{file.removed}", document=document)

    return tuple(map(row, files))


class ReviewCommands(WorkshopGroup):
    def commands(self) -> list[Command]:
        usage = "BUILDER PATH:LINE: TEXT"
        return [
            Command("feedback", "Send comments on lines as one review", self.feedback, usage, "member", prompts=True),
            Command(
                "builder send",
                "Prompt a builder that you then choose",
                self.send,
                "TEXT",
                prompts=True,
                selection="Send to Builder",
            ),
            Command("files", "List the changed files", self.files, "BUILDER", "viewer", slow=True, hidden=True),
            Command(
                "file", "One side of a change", self.file, "BUILDER old|new PATH", "viewer", slow=True, hidden=True
            ),
        ]

    async def files(self, call: Call) -> Card:
        session, _ = await self._session(call)
        files = await self.shop.git.changes(await self.core.folder_of(session))
        if len(files) > MAX_FILES:
            text = f"⚠️ The first {MAX_FILES} of {len(files):,}. Narrow them with `!diff PATH`."
            return Card(text=text, rows=file_rows(session, files[:MAX_FILES]))
        return Card(text="" if files else "No changes yet.", rows=file_rows(session, files))

    async def file(self, call: Call) -> Card:
        session, rest = await self._session(call)
        side, path = first_argument(rest)
        if side not in ("old", "new") or not path or path.startswith("/") or ".." in path.split("/"):
            raise Refused("Use `!file BUILDER old PATH` or `new PATH`, with a path inside its folder.")
        content = await self.shop.git.side(await self.core.folder_of(session), path, side)
        return Card(files=(File(name=path.rpartition("/")[2], mime="text/plain", content=content.encode()),))

    async def feedback(self, call: Call) -> None:
        session, text = await self._session(call)
        if not (comments := read_review(text)[1]):
            raise Refused("Add a comment on each line, as in `src/app.py:12: name this better`.")
        heading = f"A review of your changes, with {count(len(comments), 'comment')} to address."
        await self.prompts.enqueue(call, f"{heading}\n\n{text}", to=session)

    async def send(self, call: Call) -> None:
        if not call.text:
            raise Refused("Add what the builder should do.")
        names = [builder.name for builder in await self.core.builders.all() if not builder.stopped]
        if not names:
            raise Refused("No builder is running. Start one with `!builder start ID`.")
        if len(names) > 1:
            names = list(call.ask(Question(text="Which builder?", options=tuple(Option(label=n) for n in names))))
        session = await self.shop.session_of(await self.shop.builder(call, names[0]))
        await self.prompts.enqueue(call, call.text, to=session)

    async def _session(self, call: Call) -> tuple[Session, str]:
        """A row names it by its key, and a person by its builder. Also gives the rest of the text."""
        word, rest = first_argument(call.text)
        if not (session := await self.core.sessions.get(word)):
            require_role(call.person, "owner")
            session = await self.shop.session_of(await self.shop.builder(call, word))
        await self.core.access.require(call.person, "viewer", session, call.conversation)
        if session.kind == "assistant":
            raise Refused("An assistant has no files. Name a builder.")
        return session, rest
