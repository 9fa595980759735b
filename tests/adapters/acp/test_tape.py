"""A keeper outlives an upgrade, so a tape with these marks and notes must stay readable."""

import json

from adapters.acp import endings
from adapters.acp.tape import Tape
from gateway.contracts.events import Asked, Stepped

TAPE = """\
> 1.0 {"jsonrpc": "2.0", "method": "initialize", "params": {}, "id": "hello"}
< 2.0 {"jsonrpc": "2.0", "id": "hello", "result": {"agentCapabilities": {"loadSession": true}}}
# 3.0 {"session": "ours", "remote": "theirs", "folder": "/work", "fingerprint": "f", "cost": 0.5}
# 3.0 {"idle_after": 600}
< 3.5 {"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "theirs", "update": \
{"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "From the replay."}}}}
> 4.0 {"jsonrpc": "2.0", "method": "session/prompt", "params": {}, "id": "turn"}
# 4.0 {"remark": "A remark"}
< 5.0 {"jsonrpc": "2.0", "id": 0, "method": "session/request_permission", "params": {"sessionId": "theirs", \
"toolCall": {"toolCallId": "c", "kind": "execute", "rawInput": {"command": "make"}}, \
"options": [{"optionId": "n", "kind": "reject_once"}]}}
> 6.0 {"jsonrpc": "2.0", "id": 0, "result": {"outcome": {"outcome": "selected", "optionId": "n"}}}
# 6.0 {"denied": "Use just"}
> 6.0 {"jsonrpc": "2.0", "method": "session/cancel", "params": {}}
< 7.0 {"jsonrpc": "2.0", "id": "turn", "result": {"stopReason": "cancelled"}}
> 8.0 {"jsonrpc": "2.0", "method": "session/prompt", "params": {}, "id": "turn+1"}
< 9.0 {"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "theirs", "update": \
{"sessionUpdate": "usage_update", "used": 9, "cost": {"amount": 0.75, "currency": "USD"}}}}
< 9.0 {"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "theirs", "update": \
{"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "Done."}}}}
< 9.0 {"jsonrpc": "2.0", "id": "turn+1", "result": {"stopReason": "end_turn"}}
# 9.5 {"exit": 0}
""".splitlines()


def read(lines):
    tape, events = Tape("name"), []
    tape.emit = events.append
    for mark, at, message in (line.split(" ", 2) for line in lines):
        tape.feed(mark, float(at), json.loads(message))
    return tape, events


def test_an_open_request_is_found_again_under_the_same_id():
    tape, events = read(TAPE[:8])
    [ask] = endings.while_working(tape, tape.work_on("turn")).asks
    assert ask.targets == ("make",) and [type(event) for event in events] == [Stepped, Asked]
    assert read(TAPE)[1][1].ask == ask


def test_a_reason_that_was_not_passed_on_yet_is_still_owed():
    tape, _ = read(TAPE[:12])
    assert (tape.work.follow_up, tape.pending) == ("Use just", {})


def test_a_whole_turn():
    tape, _ = read(TAPE)
    ending = endings.ending(None, tape, tape.work_on("turn"))
    assert (ending.state, ending.answer, ending.cost, ending.remark) == ("answered", "Done.", 0.25, "A remark")
    assert (tape.cost, tape.has_saved) == (0.75, True)
