"""Damaged files in `state_dir`, and errors that nobody foresaw."""

import subprocess
import sys

import pytest

from gateway.config.state_dir import claim


@pytest.mark.parametrize("damage", [b"\xff\xfe", b"\0\0\0", "é".encode(), b"two\nlines"])
async def test_a_damaged_token_is_named(home, damage):
    home.write(opencode=None)
    home.state_dir.mkdir()
    (home.state_dir / "token").write_bytes(damage)

    for words in (["--workspace", str(home.state_dir / "absent")], ["outbox"]):
        assert "token is damaged. Delete it" in (await home.run(*words)).output


def test_a_damaged_lock_still_gives_one_name(tmp_path):
    (tmp_path / "gateway.lock").write_bytes(b"\xff\xfe")

    with claim(tmp_path) as first:
        pass
    with claim(tmp_path) as second:
        assert first.encode() == second.encode()


def test_an_unforeseen_error_is_one_line_that_leads_to_the_doctor():
    script = "from gateway.cli.main import main; main(['audit'], obj=lambda _: 1 / 0)"

    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    [line] = ran.stderr.splitlines()
    assert (ran.returncode, "ZeroDivisionError" in line, "patchbay doctor" in line) == (1, True, True)
