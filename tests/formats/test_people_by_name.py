"""Format 1 knew people by name. Its sample here was written by that release.

There, `zoe` was removed and the name given to someone else, and the owner `leo` was in the settings.
"""

import json
from pathlib import Path

import pytest

from bindings.bindings import BindingStore
from bindings.builders import ChatAssignment, ChatAssignmentStore
from bindings.store import FORMAT, Transaction
from gateway.people.codes import OWN_LIFE, PairingCodes
from gateway.state.audit import AuditRecord
from gateway.state.tokens import Tokens
from tests.gateway.people.test_people import dm, tell
from tests.support.memory import PEOPLE, thread

SETTINGS = {"assistant": {"enabled": False}, "retention": {"audit_days": 10_000, "history_days": 10_000}}
WITH_LEO = PEOPLE | {"leo": {"role": "owner", "memory": "leo"}}


@pytest.fixture(autouse=True)
async def stored(store):
    for line in Path(__file__).with_name("1-people.jsonl").read_text().splitlines():
        await store.redis.execute_command(*(command := json.loads(line)))
        await store.redis.expire(command[1], 3600)


async def test_everyone_keeps_what_was_theirs(start, store):
    memory = await start(people=WITH_LEO, **SETTINGS)
    assert "mia's own" in await tell(memory, "mia", "!sessions")
    assert "You are **kim**" in await tell(memory, "U3", "!whoami")
    assert "Paired. You are **eve**" in await tell(memory, "U4", "!pair AAAA-AAAA")
    assert "`make deploy`" in await tell(memory, "sam", "!allowed")
    assert "a shared thread" in await memory.ask("!status", thread("leos"), sender="mia")
    assert len(await memory.parts[Tokens].all()) == 2
    assert await store.redis.get("format") == str(FORMAT)


async def test_a_name_that_was_given_out_again_loses_what_its_first_bearer_had(start):
    memory = await start(people=WITH_LEO, **SETTINGS)
    listed = await tell(memory, "U2", "!sessions")
    assert "the second one's work" in listed and "secret" not in listed
    assert "secret" not in await memory.ask("!status", thread("first"), sender="U2")
    assert "no schedules" in await tell(memory, "U2", "!schedule list")
    assert "by zoe, who has left" in await tell(memory, "sam", "!schedule list")


async def test_what_an_owner_who_had_left_granted_ends(start):
    memory = await start(**SETTINGS)
    told = (await memory.channel.shows("**leo** has left the settings", dm("sam"))).card.text
    assert "`make deploy`" in told and "npm test" not in told and "**kim** was their guest" in told
    bound = {binding.conversation for binding in await memory.parts[BindingStore].all()}
    assert bound == {thread("sams"), thread("second"), dm("mia")}


async def test_an_older_sign_in_ends_with_any_token_that_it_may_have_come_from(start):
    memory = await start(people=WITH_LEO, **SETTINGS)
    await tell(memory, "mia", "!whoami")
    await memory.parts[Tokens].revoke((await memory.parts[Tokens].grant("sample")).id)
    assert not await memory.parts[Tokens].grant("browser")


async def test_a_code_that_the_command_line_printed_before_the_first_start_works(start, store):
    code = await PairingCodes(store).issue(tx := Transaction(), "sam", OWN_LIFE)
    await store.commit(tx)
    memory = await start(people=WITH_LEO, **SETTINGS)
    assert "Paired. You are **sam**" in await tell(memory, "U9", f"!pair {code}")


async def test_someone_who_had_been_renamed_keeps_their_chat_and_what_they_granted(start, store):
    await store.redis.zadd("directs:leon", {dm("leo").key: 2e9})
    await store.redis.zadd("places:leon", {dm("leo").key: 2e9})
    await store.redis.hset("home:leon", "direct", dm("leo").key)
    memory = await start(people=PEOPLE | {"leon": WITH_LEO["leo"]}, **SETTINGS)
    assert "`make deploy` in `.`, by leon" in await tell(memory, "sam", "!allowed")
    assert "You are **kim**" in await tell(memory, "U3", "!whoami")
    assert await memory.parts[BindingStore].find(dm("leo"))


async def test_a_categorys_chat_stays_its_own_though_a_member_started_its_assistant_afresh(start, store):
    group = thread("")
    ChatAssignmentStore(store).put(tx := Transaction(), ChatAssignment(conversation=group, category="web"))
    tx.do("XADD", "audit", "*", "deed", AuditRecord(at=2e9, by="mia", what="ran: !new", where=group.key).to_json())
    await store.commit(tx)
    memory = await start(people=WITH_LEO, **SETTINGS)
    await tell(memory, "sam", "!whoami")
    assert await memory.parts[ChatAssignmentStore].at(group)


async def test_an_open_question_about_a_cap_still_closes_when_more_is_allowed(start, store):
    place = {"channel": "memory", "place": "C1", "thread": ""}
    message = {"id": "q", "conversation": place, "sender": "", "text": "!budget more project 0014"}
    paused = {"v": 1, "id": "q", "message": message, "errand": {"person": "", "replies": {}}}
    ask = {"id": "q", "kind": "confirmation", "title": "Go on?"}
    request = {"v": 1, "id": "r", "code": "A1", "source": "command", "ask": ask, "at": 1, "paused": paused}
    await store.redis.set("request:r", json.dumps(request))
    await store.redis.zadd("requests:", {"r": 1})
    await store.redis.hset("project-cost:ever", "0014", 5)
    memory = await start(people=WITH_LEO, **SETTINGS)
    assert "A1" in await tell(memory, "sam", "!inbox")
    await tell(memory, "sam", "!budget more project 0014")
    assert "Nothing waits" in await tell(memory, "sam", "!inbox")
