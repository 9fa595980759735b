from adapters.terminal.tracker import ConversationTracker
from gateway.contracts.api import MessageEvent
from gateway.contracts.cards import Card, File


def event(id, kind, text="", live=False, cause=""):
    return MessageEvent(id=id, conversation="terminal", cause=cause, card=Card(kind=kind, text=text, live=live))


def test_a_status_is_replaced_and_printed_only_if_it_ends_with_details():
    tracker = ConversationTracker()

    assert not tracker.take(event("s", "status", "Reading", live=True))
    assert not tracker.take(event("s", "status", "Testing", live=True))
    assert [card.text for card in tracker.statuses] == ["Testing"]
    assert tracker.busy

    assert not tracker.take(event("s", "status", "Done"))
    assert not tracker.busy
    assert not tracker.take(event("b", "status", "**0012-builder**\n\nDone"))
    assert tracker.take(event("t", "status", "Done\n- Ran the tests"))


def test_a_turn_is_over_with_its_answer_though_its_status_ends_later():
    tracker = ConversationTracker()
    tracker.take(event("s", "status", "Working", live=True, cause="one"))

    tracker.take(event("b", "answer", cause="another"))
    assert tracker.busy

    tracker.take(event("a", "answer", cause="one"))
    assert not tracker.busy


def test_a_request_is_printed_when_it_opens_and_when_it_is_settled():
    tracker = ConversationTracker()

    assert tracker.take(event("r", "request", "May I?", live=True))
    assert not tracker.take(event("r", "request", "May I?", live=True))
    assert tracker.asking

    assert tracker.take(event("r", "request", "Allowed"))
    assert not tracker.asking


def test_a_prompt_with_no_status_is_busy_until_its_ending_whichever_is_heard_first():
    tracker = ConversationTracker()

    tracker.expect_ending("one")
    assert tracker.busy

    tracker.take(event("a", "answer", cause="one"))
    tracker.take(event("b", "error", cause="two"))
    tracker.expect_ending("two")
    assert not tracker.busy


def test_of_an_answer_whose_footer_has_grown_only_the_footer_is_printed():
    card = Card(kind="answer", text="Done.", footer="2s", files=(File(name="a.png", mime="image/png", content=b"1"),))
    tracker, first = ConversationTracker(), MessageEvent(id="1", conversation="here", card=card)
    assert tracker.left_to_print(first) == tracker.left_to_print(first.but(id="2")) == card
    assert tracker.left_to_print(first.but(card=card.but(footer="2s · passed"))) == Card(footer="2s · passed")
