"""A real OpenCode that is started as the image and the unit start it."""

import os
import re
import subprocess

import httpx

from tests.deploy.files import KEEP_PASSWORD
from tests.support.opencode import OpenCodeServer

LOOK = "env; cat /proc/$OPENCODE_PID/environ /proc/$OPENCODE_PID/cmdline | tr '\\0' '\\n'"


def launch(*command, variables=(), **options):
    environment = {"PATH": os.environ["PATH"]} | dict(variables)
    return subprocess.run([KEEP_PASSWORD, *command], env=environment, capture_output=True, text=True, **options)


def test_its_commands_find_no_password_that_works(tmp_path, model):
    password = " only-outside $HOME `id` \\n 'é\" "
    server = OpenCodeServer(tmp_path, model.url, launcher=[KEEP_PASSWORD], password=password).start()
    try:
        with httpx.Client(base_url=server.url, auth=("opencode", password), trust_env=False, timeout=60) as http:
            session = http.post("/session", json={}).json()["id"]
            reply = http.post(f"/session/{session}/shell", json={"agent": "build", "command": LOOK}).json()
            seen = reply["parts"][0]["state"]["output"]

            assert "OPENCODE_PID=" in seen
            assert "only-outside" not in seen
            for found in ("", *re.findall(r"SERVER_PASSWORD=(.+)", seen)):
                assert http.get("/permission", auth=("opencode", found)).status_code == 401
    finally:
        server.kill()


def test_no_server_starts_without_a_password():
    result = launch("echo", "serve")

    assert (result.returncode != 0, result.stdout) == (True, "")
    assert "OPENCODE_SERVER_PASSWORD: must be set" in result.stderr


def test_a_forks_own_variable_is_the_one_that_is_needed_and_kept():
    show = ("sh", "-c", 'echo "$PASSWORD_VARIABLE $(cat) $KILO_SERVER_PASSWORD"', "serve")
    refused = launch(*show, variables={"FORK_PREFIX": "KILO", "OPENCODE_SERVER_PASSWORD": "secret"})
    assert (refused.stdout, refused.stderr) == ("", "KILO_SERVER_PASSWORD: must be set\n")

    *kept, left = launch(*show, variables={"FORK_PREFIX": "KILO", "KILO_SERVER_PASSWORD": "secret"}).stdout.split()
    assert kept == ["KILO_SERVER_PASSWORD", "secret"] and left != "secret"


def test_a_login_keeps_its_keyboard():
    assert launch("cat", input="typed").stdout == "typed"
