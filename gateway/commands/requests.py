"""Commands that answer requests. Buttons send these too."""

import re
from functools import partial

from bindings.sessions import Session, SessionStore
from gateway.contracts.cards import Card, Row
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.contracts.requests import Decision
from gateway.sessions.access import Access, require_role
from gateway.sessions.agents import Agents
from gateway.sessions.attachments import Attachments
from gateway.sessions.finder import SessionFinder
from gateway.sessions.queue import TurnQueue
from gateway.sessions.quoting import Quoting
from gateway.sessions.requests.approvals import Approvals, Rule, covers, fingerprint, read_rule
from gateway.sessions.requests.cards import headline, how_to_answer
from gateway.sessions.requests.listing import RequestList
from gateway.sessions.requests.replies import answer_in_words, past_tense, press_option, takes_yes_or_no
from gateway.sessions.requests.request import Outcome, Request
from gateway.sessions.requests.store import RequestStore
from gateway.sessions.starter import SessionStarter
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import count, first_word, straighten, unquote

MAX_LISTED = 20
_CODE = re.compile(r"#?([a-z][0-9]{1,6})[:,.]?")
_ID = re.compile(r"([0-9a-f]{20})(?:\.([0-9]{1,3})(?:\.([0-9]{1,3}|done))?)?")


class RequestCommands(Component):
    _mask: Masker
    _agents: Agents
    _sessions: SessionStore
    _access: Access
    _queue: TurnQueue
    _requests: RequestStore
    _list: RequestList
    _approvals: Approvals
    _attachments: Attachments
    _quoting: Quoting
    _finder: SessionFinder
    _starter: SessionStarter

    def commands(self) -> list[Command]:
        answering, allow_usage = partial(Command, role="member"), "[CODE] [session] | always PATTERN"
        return [
            answering("allow", "Allow a request", self.allow, allow_usage, aliases=("approve", "confirm", "yes")),
            answering("deny", "Refuse a request", self.deny, "[CODE] [WHY]", aliases=("reject", "cancel", "no")),
            answering(
                "answer", "Answer a question; separate several with ;", self.answer, "[CODE] TEXT", takes_files=True
            ),
            Command("inbox", "List the open requests, or show one", self.inbox, "[CODE]", "viewer", view="Inbox"),
            Command("allowed", "List or revoke standing approvals", self.allowed, "[revoke ID|session]"),
        ]

    async def allow(self, call: Call) -> Card | None:
        word, rest = first_word(straighten(call.text))
        if word.lstrip("-") == "always":
            return await self._allow_always(call, unquote(rest))
        words = [word.lstrip("-") for word in straighten(call.text).lower().split() if word not in ("for", "this")]
        for_session = "session" in words
        request, rest = await self._find(call, " ".join(w for w in words if w not in ("session", "once")), "allow")
        if rest:
            raise Refused("Use `!allow`, `!allow session` or `!allow always PATTERN`, with a code if several are open.")
        if request.ask.kind == "question":
            return self._decide(call, request, Decision(accepted=True, answers=answer_in_words(request, "yes").answers))
        session = await self._sessions.get(request.session) if for_session else None
        if not (session and request.ask.kind == "permission"):
            return self._decide(call, request, Decision(accepted=True))
        self._approvals.add_for_session(call.tx, session, request.ask, call.person)
        for other in await self._requests.waiting(request.session):
            is_same = other.ask.kind == "permission" and fingerprint(other.ask) == fingerprint(request.ask)
            if is_same and other.id != request.id:
                self._decide(call, other, Decision(accepted=True), " for this session")
        return self._decide(call, request, Decision(accepted=True), " for this session")

    async def deny(self, call: Call) -> Card | None:
        request, reason = await self._find(call, call.text, "deny")
        return self._decide(call, request, Decision(accepted=False, reason=reason))

    async def answer(self, call: Call) -> Card | None:
        request, text = await self._find(call, call.text, "answer")
        quoted = self._quoting.as_text(call, request.session)
        attached = paragraphs(await self._attachments.text_of(call.message), quoted)
        text = paragraphs(text, attached)
        button = _ID.fullmatch(first_word(call.text)[0])
        question, option = (button[2], button[3]) if button else (None, None)
        if question and int(question) != len(request.answers):
            raise Refused("That question has been answered. See the next one above.")
        one = bool(question or attached)
        answered = press_option(request, option) if option else answer_in_words(request, text, one=one)
        if len(answered.answers) == len(request.ask.questions):
            return self._decide(call, request, Decision(accepted=True, answers=answered.answers))
        self._requests.update(call.tx, request, answered)
        if request.is_shown_in(call.conversation):
            return None
        return Card(text=f"Noted. See the rest with `!inbox {request.code}`.")

    async def inbox(self, call: Call) -> Card | None:
        if call.text:
            request, _ = await self._find(call, call.text, "inbox")
            self._requests.add_copy(call.tx, request, call.conversation, cause=call.message.id)
            return None
        rows = []
        for request in await self._requests.waiting():
            session = await self._sessions.get(request.session)
            theirs = request.is_open_to(call.person)
            if theirs or await self._access.shows(call, session):
                rows.append(self._list.row(request, session, may_answer=theirs or call.person.is_at_least("member")))
        if not rows:
            return Card(text="Nothing waits for you.")
        how = ". Answer with `!allow CODE`, `!deny CODE` or `!answer CODE TEXT`"
        return Card(
            text=f"{count(len(rows), 'request')} waiting"
            + (f"; the oldest {MAX_LISTED}:" if len(rows) > MAX_LISTED else ":"),
            rows=tuple(rows[:MAX_LISTED]),
            footer="See one in full with `!inbox CODE`" + (how if call.person.is_at_least("member") else ""),
        )

    async def allowed(self, call: Call) -> Card:
        approvals, session = self._approvals, await self._finder.session(call)
        rules, (verb, which) = await approvals.rules(), first_word(straighten(call.text))
        if verb.lstrip("-") in ("revoke", "remove"):
            which = unquote(which)
            if which.lower() == "session" and session:
                approvals.revoke_for_session(call.tx, session.key)
                return Card(text="Revoked what was allowed for this session. The agent will ask again.")
            chosen = [rule for rule in rules if which.lower() == rule.id or which == rule.written]
            if not chosen:
                raise Refused(f"No standing approval is {code(which, 60)}. List them with `!allowed`.")
            for rule in chosen:
                approvals.revoke(call.tx, rule)
            return Card(text=f"Revoked {code(chosen[0].written)}. The agent will ask again.")
        if verb:
            raise Refused("Use `!allowed`, or `!allowed revoke ID`.")
        name_of = self._access.name_of
        rows = [
            f"{code(rule.id)}: {code(rule.written)} in {_where(rule)}, by {plain(name_of(rule.by))}" for rule in rules
        ]
        if session and (exact := await approvals.count_for_session(session.key)):
            rows.append(f"`session`: {count(exact, 'exact approval')} in this session")
        if not rows:
            return Card(text="There are no standing approvals. Add one with `!allow always npm test *`.")
        return Card(rows=tuple(Row(text=row) for row in rows), footer="Revoke one with `!allowed revoke ID`")

    async def _allow_always(self, call: Call, pattern: str) -> Card:
        require_role(call.person, "owner")
        if not pattern:
            raise Refused("Add a pattern, such as `!allow always npm test *`.")
        permissions = [request for request in await self._requests.waiting() if request.ask.kind == "permission"]
        # In a conversation where several sessions speak, it is meant for the one that is asking.
        asking = [request for request in permissions if request.is_shown_in(call.conversation)]
        session = await self._sessions.get(asking[-1].session) if asking else None
        session = session or (await self._starter.bound_or_new(call))[1]
        if session.kind == "assistant":
            raise Refused("That is for a coding session. Send it in a builder's chat, or while one is asking here.")
        if not session.remote_id:
            session = session.but(folder=await self._agents.folder_of(session))
        rule = read_rule(pattern, session, call.person.id)
        await self._approvals.add(call.tx, rule)
        rules = [rule, *await self._approvals.rules_for(session)]
        for request in await self._requests.waiting():
            asker = await self._sessions.get(request.session)
            if asker and rule.applies_to(asker) and request.ask.kind == "permission" and covers(rules, request.ask):
                self._decide(call, request, Decision(accepted=True), " for good")
        return Card(
            text=f"{code(rule.written)} is now allowed without asking in {_where(rule)}.",
            footer=f"Undo with `!allowed revoke {rule.id}`",
        )

    async def _find(self, call: Call, text: str, verb: str) -> tuple[Request, str]:
        """The open request that the text names, or else the only one shown here; and the rest of the text."""
        word, rest = first_word(text)
        to_read = verb == "inbox"
        if by_id := _ID.fullmatch(word):
            if not (request := await self._requests.get(by_id[1])):
                raise Refused("That request is long over. See what waits with `!inbox`.")
        elif not ((by_code := _CODE.fullmatch(word)) and (request := await self._requests.by_code(by_code[1]))):
            if to_read or (by_code and call.text.split()[0].isupper()):  # a slip must not answer another request
                raise Refused(f"No request has the code {code(word, 20)}. List them with `!inbox`.")
            request, rest = await self._only_one(call, verb), text.strip()

        session = await self._sessions.get(request.session)
        if not request.is_open_to(call.person):
            await self._access.require(call.person, "viewer" if to_read else "member", session, call.conversation)
        if request.outcome:
            raise Refused(f"That is settled already, so there is nothing to do. {request.outcome.summary}")
        if session and session.kind == "assistant" and not to_read:
            await self._require_author(call, session)
        if not _suits(request, verb):
            raise Refused(f"{request.code} is a {request.ask.kind}. Use {how_to_answer(request)}.")
        return request, rest

    async def _require_author(self, call: Call, assistant: Session) -> None:
        """An answer steers it, and its tools act with the rights of the turn's author."""
        turn = await self._queue.head(assistant)
        if turn and turn.person != call.person.id and call.person.role != "owner":
            raise Refused(f"The assistant is working for {plain(turn.author)}. Ask them, or an owner, to answer.")

    async def _only_one(self, call: Call, verb: str) -> Request:
        # A message that arrives late cannot mean a request that was raised after it was written.
        waiting = [request for request in await self._requests.waiting() if request.at <= call.message.at]
        here = [request for request in waiting if request.is_shown_in(call.conversation)]
        suited = [request for request in here if _suits(request, verb)]
        candidates = [each for each in suited if verb == "allow" and each.ask.kind != "question"] or suited or here
        if not candidates:
            raise Refused("Nothing here waits for an answer. See other conversations' requests with `!inbox`.")
        if len(candidates) > 1:
            codes = ", ".join(request.code for request in candidates)
            example = f"!{verb} {candidates[0].code}{' TEXT' if verb == 'answer' else ''}"
            raise Refused(f"Several are open: {codes}. Put the code first, as in `{example}`.")
        return candidates[0]

    def _decide(self, call: Call, request: Request, decision: Decision, scope: str = "") -> Card | None:
        summary = f"{past_tense(request.ask, decision.accepted)}{scope} by {plain(call.person.name)}"
        if decision.reason:
            summary += f": {plain(self._mask(decision.reason))}"
        outcome = Outcome(summary=summary, decision=decision, person=call.person)
        self._requests.settle(call.tx, request, outcome, deliver=True)
        if request.is_shown_in(call.conversation):
            return None
        return Card(text=f"{summary}\n\n**{request.code}** {headline(self._mask(request.ask))}")


def _suits(request: Request, verb: str) -> bool:
    if verb == "allow":
        return takes_yes_or_no(request)
    return verb != "answer" or request.ask.kind == "question"


def _where(rule: Rule) -> str:
    return f"project {plain(rule.project)}" if rule.project else code(rule.folder)
