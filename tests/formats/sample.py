"""Making, saving and loading a sample of all that a gateway stores."""

import json
import re
from unittest.mock import patch

from bindings.builders import Builder, BuilderStore, ChatAssignment, ChatAssignmentStore
from bindings.sessions import SessionStore
from bindings.store import Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.channel import Inbound
from gateway.contracts.errors import Hold, Refused
from gateway.contracts.requests import Ask
from gateway.projects.projects import Change
from gateway.projects.pulls.records import Pull
from gateway.state.inbox import InboxEntry
from gateway.state.tokens import Tokens
from tests.support.gateway import eventually
from tests.support.memory import HERE, THERE, thread

PERMISSION = Ask(id="p", kind="permission", title="run this command", tool="shell", targets=("rm -rf build",))
TOKEN = "sample"
PASSING = re.compile("lease:|rate:|probe")
LIST = '- id: "0014"\n  title: "Ironman"\n  status: implemented\n'


async def fill(memory):
    """Something of every kind, some of it in mid-flight."""
    parts, channel = memory.parts, memory.channel
    await memory.say("hello")
    await channel.shows("Echo: hello")
    for command in ("!level verbose", "!allow always npm test *", "!budget day 5", "!schedule digest 2105-01-01 9:00"):
        await memory.ask(command)
    await memory.ask("!digest")
    invitation = await memory.ask("!people invite zoe viewer", thread("dm"), direct=True)
    await memory.ask(re.search(r"!pair \S{9}", invitation)[0], thread("zoe"), sender="U1")
    await memory.say("an old prompt", thread("old"), at=1)
    await channel.shows("Run it now?", thread("old"))
    for key, error in (("held", Hold("Closed.")), ("aside", Refused("Archived."))):
        channel.fail_once(error)
        await memory.host.notify(key, Card(text=f"The {key} notice"), THERE)
        await memory.drained()
    await memory.host.remember("cursor", "42", 3600)
    await memory.say("wait for me")
    await eventually(lambda: "wait for me" in memory.agent.prompts)
    memory.agent.ask(PERMISSION)
    await channel.shows("rm -rf build")
    await memory.ask("queued behind it")
    with patch("gateway.state.tokens.new_token", return_value=TOKEN):  # so that the sample holds nothing like a secret
        await parts[Tokens].create("mia", "mcp", "OpenClaw")

    [session], tx = await parts[SessionStore].recent(1), Transaction()
    parts[BuilderStore].put(tx, Builder(name="0014-ironman", project="0014", session=session.key, home=HERE))
    parts[ChatAssignmentStore].put(
        tx, ChatAssignment(conversation=HERE.but(place="training", thread=""), category="tri-training")
    )
    change = Change(id="c", project="0014", field="status", old="planned", new="implemented", by="sam", at=1)
    pull = Pull(url="https://forge.example/a/b/pull/7", project="0014", builder="0014-ironman", at=1)
    tx.append("projects:changes", change, newest=1, keep=3600)
    tx.put("projects:copy", json.dumps({"v": 1, "text": LIST, "archive": ""}), 3600)
    tx.put(f"pull:{pull.url}", pull, 3600)
    tx.rank("pulls", pull.url, 1, highest=1)
    await parts[Store].commit(tx)
    await memory.stop()


async def add_unread(inbox, store):
    message, tx = (
        Inbound(id="unread", conversation=thread("new"), sender="sam", text="unread", addressed=True),
        Transaction(),
    )
    inbox.add(tx, InboxEntry(id="unread", message=message))
    await store.commit(tx)


async def dump(redis):
    """As the commands that store it again, without the expiries."""
    commands = []
    for key in sorted(key for key in await redis.keys() if not PASSING.match(key)):
        match await redis.type(key):
            case "string":
                commands.append(["SET", key, await redis.get(key)])
            case "list":
                commands.append(["RPUSH", key, *await redis.lrange(key, 0, -1)])
            case "set":
                commands.append(["SADD", key, *sorted(await redis.smembers(key))])
            case "hash":
                commands.append(["HSET", key, *_flat((await redis.hgetall(key)).items())])
            case "zset":
                commands.append(
                    ["ZADD", key, *_flat(pair[::-1] for pair in await redis.zrange(key, 0, -1, withscores=True))]
                )
            case "stream":
                commands += [["XADD", key, id, *_flat(fields.items())] for id, fields in await redis.xrange(key)]
    return commands


def _flat(pairs):
    return [each for pair in pairs for each in pair]
