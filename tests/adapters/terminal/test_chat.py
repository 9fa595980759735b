"""`patchbay chat`, against a real gateway and real OpenCode."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from gateway.contracts.api import ADDRESS_FILE, TOKEN_FILE
from tests.adapters.terminal.terminal import CTRL_C, CTRL_D, PATCHBAY
from tests.support.model import script
from tests.support.opencode import offline_environment


class Installation:
    def __init__(self, folder, model, opencode, workspace):
        self.model = model
        self.state_dir = folder / "state" / "patchbay"
        self.environment = offline_environment(folder, model.url) | {
            "PATCHBAY_HTTP__PORT": "0",
            "PATCHBAY_WORKSPACE": str(workspace),
            "PATCHBAY_OPENCODE__URL": opencode.url,
            "PATCHBAY_OPENCODE__PASSWORD": opencode.password,
        }

    def serve(self):
        (self.state_dir / ADDRESS_FILE).unlink(missing_ok=True)
        # With no terminal, the bare command only serves.
        self.gateway = subprocess.Popen(PATCHBAY, env=self.environment, stdin=subprocess.DEVNULL)
        wait_until(lambda: (self.state_dir / ADDRESS_FILE).exists() or self.gateway.poll() is not None)

    def close(self):
        self.gateway.terminate()
        self.gateway.wait()

    def chat(self, *options, stdin="", **variables):
        command = [*PATCHBAY, "chat", *options]
        return subprocess.run(command, env=self.environment | variables, input=stdin, capture_output=True, text=True)


def wait_until(condition):
    while not condition():
        time.sleep(0.02)


@pytest.fixture(scope="module")
def patchbay(tmp_path_factory, model, opencode, sample_repository):
    installation = Installation(tmp_path_factory.mktemp("chat"), model, opencode, sample_repository)
    installation.serve()
    with closing(installation):
        yield installation


def test_a_file_goes_with_the_message(patchbay, tmp_path, sample_repository):
    (path := tmp_path / "dump.bin").write_bytes(content := bytes(range(256)))
    assert patchbay.chat("-m", "look", "--file", path).returncode == 0
    [saved] = sample_repository.glob(".patchbay/uploads/*/dump.bin")
    assert (saved.read_bytes(), str(saved) in patchbay.model.prompts()[-1]) == (content, True)

    path.write_bytes(bytes(2**20 + 1))
    refusal = patchbay.chat("-m", "look", "--file", path, PATCHBAY_LIMITS__ATTACHMENT_MB="1")
    assert (refusal.returncode, "over the 1 MB limit" in refusal.stderr) == (1, True)


def test_stdout_is_the_whole_of_a_long_answer_and_nothing_else(patchbay):
    words = [f"w{number}" * 50 for number in range(50)]
    result = patchbay.chat("-m", "-", stdin=script({"text": "**Start**\x1b[2J " + " ".join(words)}))

    assert result.returncode == 0, result.stderr
    assert result.stdout.split() == ["**Start**�[2J", *words]


def test_a_failed_turn_is_explained_on_stderr(patchbay):
    result = patchbay.chat("-m", "#unauthorized")

    assert (result.returncode, result.stdout) == (1, "")
    assert "error 401" in result.stderr


def test_a_buttons_label_succeeds_as_its_command_does(patchbay):
    patchbay.chat("--conversation", "labels", "-m", "!help")
    result = patchbay.chat("--conversation", "labels", "-m", "All commands")

    assert (result.returncode, "audit" in result.stdout) == (0, True)


@pytest.mark.parametrize("level", ["normal", "quiet"])
def test_a_turn_that_is_stopped_fails_the_script(patchbay, level):
    here = ("--conversation", f"stopped-{level}", "-m")
    for message in ("hello", f"!level {level}"):
        assert patchbay.chat(*here, message).returncode == 0
    with ThreadPoolExecutor() as pool:
        stopped = pool.submit(patchbay.chat, *here, script({"gate": f"stopped-{level}"}))
        wait_until(lambda: patchbay.model.reached(f"stopped-{level}"))
        patchbay.chat(*here, "!stop")
    assert (stopped.result().returncode, stopped.result().stdout) == (1, "")


def test_with_no_gateway_it_says_how_to_start_one(patchbay, tmp_path):
    result = patchbay.chat("-m", "hello", PATCHBAY_STATE_DIR=str(tmp_path))

    assert (result.returncode, result.stdout) == (1, "")
    assert "patchbay serve" in result.stderr


def test_a_url_gets_the_token_from_the_environment_and_never_the_local_one(patchbay):
    url, token = ((patchbay.state_dir / name).read_text().strip() for name in (ADDRESS_FILE, TOKEN_FILE))

    assert "Set PATCHBAY_TOKEN" in patchbay.chat("--url", url, "-m", "/help").stderr
    assert "stop" in patchbay.chat("--url", url, "-m", "/help", PATCHBAY_TOKEN=token).stdout


def test_a_request_is_answered_in_the_same_terminal(patchbay, open_terminal):
    terminal = open_terminal([*PATCHBAY, "chat", "-m", "#permission"], patchbay.environment)
    terminal.expect("(?s)rm -rf build.*Type your reply")
    terminal.type("yes\r")

    terminal.expect("Removed the build directory")
    assert terminal.exit_code() == 0


def test_with_no_terminal_a_request_waits_for_a_reply_from_another(patchbay):
    command = [*PATCHBAY, "chat", "--conversation", "nightly", "-m", "#permission"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=patchbay.environment, text=True, **pipes) as waiting:
        assert any("patchbay chat --conversation nightly" in line for line in waiting.stderr)

        assert patchbay.chat("--conversation", "nightly", "-m", "!allow").returncode == 0
        assert waiting.communicate()[0] == "Removed the build directory.\n"


def test_a_message_that_goes_on_hold_does_not_leave_a_script_waiting(patchbay):
    here = ("--conversation", "held", "-m")
    with ThreadPoolExecutor() as pool:
        pool.submit(patchbay.chat, *here, script({"gate": "doomed", "fail": 401}))
        wait_until(lambda: patchbay.model.reached("doomed"))
        second = pool.submit(patchbay.chat, *here, "ship it")
        wait_until(lambda: "ship it" in patchbay.chat(*here, "!queue").stdout)
        patchbay.model.release("doomed")
    assert (second.result().returncode, "On hold" in second.result().stderr) == (1, True)


def test_ctrl_c_stops_the_turn_of_a_single_message(patchbay, open_terminal):
    terminal = open_terminal([*PATCHBAY, "chat", "-m", script({"gate": "never"})], patchbay.environment)
    wait_until(lambda: patchbay.model.reached("never"))
    terminal.type(CTRL_C)

    terminal.expect("Stopped")
    assert terminal.exit_code() == 130


def test_the_chat_loses_and_repeats_nothing_when_the_gateway_is_killed(patchbay, open_terminal):
    terminal = open_terminal(PATCHBAY, patchbay.environment)  # finds the running gateway
    terminal.expect("›")
    terminal.type(script({"gate": "killed", "words": 3}) + "\r")
    wait_until(lambda: patchbay.model.reached("killed"))

    patchbay.gateway.kill()
    patchbay.gateway.wait()
    try:
        patchbay.model.release("killed")
        terminal.expect("Reconnecting")
        terminal.type("typed in the gap\r")
    finally:
        patchbay.serve()

    terminal.expect("(?s)w0 w1 w2.*Echo: typed in the gap")
    terminal.type(CTRL_D)
    assert terminal.exit_code() == 0
    assert terminal.text.count("w0 w1 w2") == patchbay.model.prompts().count("typed in the gap") == 1
    assert patchbay.gateway.poll() is None


def test_ctrl_c_puts_a_queued_prompt_back_on_the_line(patchbay, open_terminal):
    terminal = open_terminal([*PATCHBAY, "chat", "--conversation", "queued"], patchbay.environment)
    terminal.expect("›")
    terminal.type(script({"gate": "ahead"}) + "\r")
    wait_until(lambda: patchbay.model.reached("ahead"))
    terminal.type("then tidy up\r")
    terminal.expect("Queued")
    terminal.type(CTRL_C)

    terminal.expect("Dropped by")
    terminal.expect("Stopped")
    terminal.type(" the logs\r")
    terminal.expect("Echo: then tidy up the logs")
