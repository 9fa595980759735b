"""The audit notices each way of breaking a promise."""

from dataclasses import replace

import pytest

from tests.chaos.audit import Audit
from tests.chaos.record import Job, Outage, Post, Record, Talk
from tests.support.whatsapp import Shown

COMMAND = "\n```\necho 2 >> commands-run\n```"
FIRST, SECOND = "Job 1 plain", "Job 2 ask"


def post(id, *versions):
    return Post(id, Shown(id, "C1", versions[-1]), gateway=0, began=10, landed=10, versions=list(versions))


@pytest.fixture
def record():
    record = Record(model_prompts=[FIRST, SECOND], commands_run=[2])
    record.talks = [Talk("slack", "C1", "sam", "ann", [Job(1, "plain", 1, 1), Job(2, "ask", 2, 2)])]
    record.sessions = [[("user", FIRST), ("assistant", "Answer 1."), ("user", SECOND), ("assistant", "Answer 2.")]]
    record.posts["C1", None] = [
        post("status", "Working on it", "Done"),
        post("first", "Answer 1. End 1."),
        post("request", f"May the agent{COMMAND}", f"Allowed by sam{COMMAND}"),
        post("second", "Answer 2. End 2."),
    ]
    return record


@pytest.mark.parametrize(
    ("found", "spoil"),
    [
        ("lost", lambda record, posts: posts.pop()),
        ("lost", lambda record, posts: record.model_prompts.pop()),
        ("repeated", lambda record, posts: posts.append(replace(posts[1], gateway=1))),
        ("repeated", lambda record, posts: posts.append(post("another id", "Answer 2."))),
        ("repeated", lambda record, posts: record.model_prompts.append(FIRST)),
        ("repeated", lambda record, posts: record.sessions.append([("user", FIRST)])),
        ("repeated", lambda record, posts: record.commands_run.append(2)),
        ("out of order", lambda record, posts: record.model_prompts.reverse()),
        ("out of order", lambda record, posts: record.sessions[0].reverse()),
        ("wrong ending", lambda record, posts: posts.reverse()),
        ("wrong ending", lambda record, posts: posts.insert(1, post("first", "Interrupted: the agent went away"))),
        ("answered twice", lambda record, posts: posts[2].versions.append(f"Denied by ann{COMMAND}")),
        ("wrong decision", lambda record, posts: record.commands_run.clear()),
        ("left behind", lambda record, posts: posts.append(post("stuck", "Working on it"))),
        ("lost", lambda record, posts: setattr(posts[1], "deleted", True)),
    ],
)
def test_a_broken_promise_is_found(record, found, spoil):
    assert Audit(record).findings == {}
    spoil(record, record.posts["C1", None])

    assert found in Audit(record).findings


@pytest.mark.parametrize(("frozen", "thawed_at", "found"), [(0, 10, []), (0, 5, ["repeated"]), (2, 10, ["repeated"])])
def test_only_a_frozen_gateways_send_on_its_way_is_counted_apart(record, frozen, thawed_at, found):
    posts = record.posts["C1", None]
    posts.append(replace(posts[1], gateway=1))
    record.outages.append(Outage("frozen", 3, thawed_at, frozen))

    assert list(Audit(record).findings) == found


@pytest.mark.parametrize(("deleted", "found"), [(False, ["left behind"]), (True, [])])
def test_a_frozen_gateways_copy_of_a_status_must_not_stay_unfinished(record, deleted, found):
    record.posts["C1", None].append(replace(post("status", "Working on it"), gateway=1, deleted=deleted))
    record.outages.append(Outage("frozen", 3, 10, 1))

    assert list(Audit(record).findings) == found


@pytest.mark.parametrize("unstored", [(4, 5, True, False), (9, 10, True, True)])
def test_an_acknowledgement_without_redis_is_found(record, unstored):
    record.outages += [Outage("redis full", 3, 6), Outage("redis down", 8, 11)]
    record.deliveries += [(2, 4, True, False), (4, 5, False, False), (5, 7, True, False), (4, 5, True, True)]
    assert Audit(record).findings == {}
    record.deliveries.append(unstored)

    assert list(Audit(record).findings) == ["acknowledged unstored"]


@pytest.mark.parametrize(("skips", "found"), [([9], []), ([], ["overtook"])])
def test_a_prompt_behind_an_interrupted_turn_waits_for_a_person_and_a_later_one_may_pass_it(record, skips, found):
    [talk], third = record.talks, Job(3, "plain", 10.5, 10.5)
    talk.jobs.append(third)
    talk.skips, record.outages = skips, [Outage("opencode", 6, 7)]
    record.model_prompts.insert(1, third.text)
    record.sessions[0][1:2] = [("user", third.text), ("assistant", "Answer 3.")]
    record.posts["C1", None][1:2] = [post("first", "Interrupted: the agent"), post("third", "Answer 3. End 3.")]

    assert list(Audit(record).findings) == found
