from adapters.terminal.board import Board
from gateway.contracts.api import MessageEvent
from gateway.contracts.cards import Card


def event(id, kind, text="", live=False, cause=""):
    return MessageEvent(id=id, conversation="terminal", cause=cause, card=Card(kind=kind, text=text, live=live))


def test_a_status_is_replaced_and_printed_only_if_it_ends_with_details():
    board = Board()

    assert not board.take(event("s", "status", "Reading", live=True))
    assert not board.take(event("s", "status", "Testing", live=True))
    assert [card.text for card in board.statuses] == ["Testing"]
    assert board.busy

    assert not board.take(event("s", "status", "Done"))
    assert not board.busy
    assert not board.take(event("b", "status", "**0012-builder**\n\nDone"))
    assert board.take(event("t", "status", "Done\n- Ran the tests"))


def test_a_request_is_printed_when_it_opens_and_when_it_is_settled():
    board = Board()

    assert board.take(event("r", "request", "May I?", live=True))
    assert not board.take(event("r", "request", "May I?", live=True))
    assert board.asking

    assert board.take(event("r", "request", "Allowed"))
    assert not board.asking


def test_a_prompt_with_no_status_is_busy_until_its_ending_whichever_is_heard_first():
    board = Board()

    board.expect_ending("one")
    assert board.busy

    board.take(event("a", "answer", cause="one"))
    board.take(event("b", "error", cause="two"))
    board.expect_ending("two")
    assert not board.busy
