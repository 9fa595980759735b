"""What every subcommand shares."""

import subprocess
import sys

import pytest
from click.testing import CliRunner

from gateway.cli.main import main


@pytest.fixture
def config(tmp_path):
    (path := tmp_path / "patchbay.toml").write_text(f"state_dir = '{tmp_path}'\n")
    return path


def failure(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code
    return result.output


def test_what_the_system_refuses_is_told_with_its_path(config, tmp_path):
    (tmp_path / "redis").touch()
    assert f"Cannot use {tmp_path / 'redis'}: File exists." in failure("audit", "--config", config)


def test_an_unknown_option_in_redis_url_is_named(config, tmp_path):
    config.write_text(f"redis_url = 'unix://{tmp_path}/redis.sock?colour=red'")
    assert "'colour'" in failure("audit", "--config", config)


def test_a_home_that_does_not_exist_is_a_mistake_in_the_path():
    assert "leads nowhere" in failure("projects", "list", "--file", "~.ai/projectlist.md")


def test_closed_streams_are_as_good_as_empty_ones(config):
    line = ["sh", "-c", '"$@" <&- >&-', "sh", sys.executable, "-m", "gateway", "chat", "--config", config]
    assert "The chat needs a terminal." in subprocess.run(line, capture_output=True, text=True).stderr


def test_a_terminal_that_lacks_a_character_gets_the_rest(tmp_path):
    (file := tmp_path / "list.md").write_text("- id: 1\n  title: Café 漢\n  status: planned\n", encoding="utf-8")
    assert "Café ?" in CliRunner(charset="latin-1").invoke(main, ["projects", "list", "--file", str(file)]).output


def test_completion_does_not_read_the_settings():
    loaded, typed = [], {"_PATCHBAY_COMPLETE": "bash_complete", "COMP_WORDS": "patchbay outbox re", "COMP_CWORD": "2"}
    result = CliRunner().invoke(main, env=typed, obj=loaded.append)
    assert (result.output, loaded) == ("plain,retry\n", [])
