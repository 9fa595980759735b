"""Payloads recorded from real Slack. Each is either handled or knowingly ignored, and this says which."""

import json
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[4] / "shared/samples/platforms"
OTHERS_CONTROL = "ignored: a control or a form that Patchbay did not post"
NO_PAYLOAD = "ignored: the recorder's own state, which Slack never sent"
FATES = {
    "actions-reactions-slack": {
        "mention": "@ Test",
        "action": OTHERS_CONTROL,
        "reaction": "👍",
        "staticSelectAction": OTHERS_CONTROL,
        "radioButtonsAction": OTHERS_CONTROL,
    },
    "channel-mention-slack": {"mention": "@ Can you see the name of this channel: #c00fakechan2?"},
    "channel-slack": {"mention": "@ Hey", "channel_post_action": OTHERS_CONTROL},
    "dm-slack": {"mention": "@ Hey", "dmRequest": "DM me", "dmMessage": "Hey!"},
    "dm-slack-direct": {"directDM": "hello hello", "followUp": "cool!!"},
    "member-joined-channel-slack": {"memberJoinedChannel": "ignored: joining needs no greeting", "mention": "@ test"},
    "modals-slack": {
        "mention": "@ Hello",
        **dict.fromkeys(("action", "viewSubmission", "ephemeralAction", "ephemeralViewSubmission"), OTHERS_CONTROL),
        **dict.fromkeys(("modalContext", "ephemeralModalContext"), NO_PAYLOAD),
    },
    "modals-slack-private-metadata": {
        "mention": "@ test",
        **dict.fromkeys(("action", "viewSubmission"), OTHERS_CONTROL),
        "modalContext": NO_PAYLOAD,
    },
    "native-table-slack": {"mention": "@ Hey", "action": OTHERS_CONTROL},
    "slack": {"mention": "@ Hey", "followUp": "Hi"},
    "slack-multi-workspace-team1": {"mention": "@ testing"},
    "slack-multi-workspace-team2": {"mention": "@ hello from team 2"},
    "slash-commands-slack": {
        "slashCommand": "@ !help",
        "slashCommandWithArgs": "@ !some arguments here",
        "viewSubmission": OTHERS_CONTROL,
        "slashCommandModalContext": NO_PAYLOAD,
    },
    "streaming-slack": {
        "aiMention": "@ AI What is love?",
        "followUp": "Who are you?",
        "aiMentionWithFile": "@ [AI] I don't really understand this explanation. image.png",
        "promptMessage": "news in a thread",
        "buttonAction": OTHERS_CONTROL,
        "threadFollowUp": "ping?",
    },
}
"""What is handled is given as it is handed in, after an @ if it is addressed to the app."""

pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="The recordings are not part of the repository.")


def recorded(name):
    return json.loads((SAMPLES / f"{name}.json").read_text())


def test_no_recording_is_left_out():
    names = (path.stem for path in SAMPLES.glob("*slack*.json"))
    found = {name: {key for key, value in recorded(name).items() if isinstance(value, dict)} for name in names}
    assert found == {name: set(fates) for name, fates in FATES.items()}


@pytest.mark.parametrize("name", FATES)
async def test_each_is_acknowledged_and_meets_its_fate(slack, idle_host, settings, monkeypatch, name):
    host, recording = idle_host, recorded(name)
    monkeypatch.setattr(slack.api, "_api_auth_test", lambda _: {"user_id": recording["botUserId"]})
    await host.start(settings)
    for key, fate in FATES[name].items():
        payload, host.submitted = recording[key], []
        if fate == NO_PAYLOAD:
            assert "contextId" in payload
            continue
        if item := payload.get("event", {}).get("item"):
            slack.workspace.add(item["channel"], "UBOT", "1.000001", {"text": "May I?"}).ts = item["ts"]
        kind = "events_api" if "event" in payload else "slash_commands" if "command" in payload else "interactive"
        assert await slack.send(kind, payload), key
        handed_in = [described(await host.channel.spell_out(message)) for message in host.submitted]
        assert handed_in == ([] if fate.startswith("ignored") else [fate]), key


async def test_a_recorded_press_works_with_one_of_our_buttons_in_it(slack, host):
    for key in ("action", "ephemeralAction"):
        press = recorded("modals-slack")[key]
        press["actions"][0] |= {"action_id": "0:", "value": "allow k3"}
        assert await slack.send("interactive", press)
        message, where = host.submitted.pop(), (press["channel"]["id"], press["container"]["thread_ts"])
        assert (message.text, (message.conversation.place, message.conversation.thread)) == ("!allow k3", where)


def described(message):
    assert (message.quotes, message.unread) == ((), ())
    if message.sender == "app":
        return "news in a thread"
    words = ["@"] * (message.addressed and not message.reaction)
    return " ".join([*words, message.text, *(file.name for file in message.attachments)])
