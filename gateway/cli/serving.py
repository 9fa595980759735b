"""Running `patchbay serve` as a process of its own."""

import subprocess
import sys
import time
from pathlib import Path

from gateway.cli.stop import SECONDS_TO_STOP
from gateway.contracts.cli import Config
from gateway.contracts.errors import Refused
from gateway.toolkit import local_gateway

LOG = "gateway.log"
SECONDS_TO_START = 90


def serve_command(config: Config) -> list[str]:
    # Without -P, a `gateway` package in the current folder would run instead of ours.
    serve = [sys.executable, "-P", "-m", "gateway", "serve"]
    return serve + (["--config", str(config.path)] if config.path.exists() else [])


def make_state_dir(state_dir: Path) -> None:
    try:
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        (state_dir / LOG).touch()
    except OSError as error:
        advice = "Set state_dir to a folder of yours."
        raise Refused(f"Cannot write {state_dir / LOG}: {error.strerror}. {advice}") from error


def spawn(serve: list[str], environment: dict[str, str], state_dir: Path) -> subprocess.Popen[bytes]:
    """In a session of its own, so that neither Ctrl-C nor a closing window reaches it."""
    with (state_dir / LOG).open("wb") as output:
        return subprocess.Popen(
            serve, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )


def wait_until_ready(gateway: subprocess.Popen[bytes], state_dir: Path) -> None:
    log, deadline = state_dir / LOG, time.monotonic() + SECONDS_TO_START
    while not (local_gateway.readiness(state_dir) or {}).get("ready"):
        if gateway.poll() is not None:
            last_line = log.read_text(errors="replace").strip().rpartition("\n")[2].removeprefix("Error: ")
            raise Refused(f"The gateway did not start. {last_line}\nIts log is {log}.")
        if time.monotonic() > deadline:
            raise Refused(f"The gateway was not ready after {SECONDS_TO_START} seconds. See {log}.")
        time.sleep(0.05)


def stop_gateway(gateway: subprocess.Popen[bytes]) -> None:
    gateway.terminate()
    try:
        gateway.wait(SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        gateway.kill()
        gateway.wait()
