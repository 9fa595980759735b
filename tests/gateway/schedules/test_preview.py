import pytest
from click.testing import CliRunner

from gateway.cli.main import main


def preview(*arguments):
    return CliRunner().invoke(main, ["schedule", "preview", *arguments], catch_exceptions=False)


@pytest.mark.parametrize("after", ["2027-03-13", "2027-03-13 01:00", "2027-03-13T05:00:00Z"])
def test_one_time_a_line(after):
    result = preview("30 2 * * *", "--timezone", "America/New_York", "--after", after, "--count", "3")
    assert result.output == "2027-03-13T02:30:00-05:00\n2027-03-14T03:00:00-04:00\n2027-03-15T02:30:00-04:00\n"


def test_the_zone_comes_from_the_settings(tmp_path):
    (tmp_path / "patchbay.toml").write_text('timezone = "Pacific/Auckland"')
    result = preview("tomorrow", "13:00", "--after", "2027-01-01", "--config", str(tmp_path / "patchbay.toml"))
    assert result.output == "2027-01-02T13:00:00+13:00\n"


def test_a_zone_in_the_phrase_wins():
    result = preview("weekdays", "9am", "Pacific", "time", "--timezone", "UTC", "--after", "2027-01-01", "--count", "1")
    assert result.output == "2027-01-01T09:00:00-08:00\n"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["0 9 * * 8", "--timezone", "UTC"], "Check the day of week"),
        (["0 9 * * 1 extra", "--timezone", "UTC"], "not part of a schedule"),
        (["fridays 4pm every other week", "--timezone", "UTC"], "`every other week` cannot be added"),
        (["0 9 * * 1", "--timezone", "Pacific time"], "Did you mean America/Los_Angeles?"),
        (["0 9 * * 1", "--timezone", "new york"], "Did you mean America/New_York?"),
        (["0 9 * * 1", "--timezone", "UTC", "--after", "soon"], "such as 2027-01-05T09:00"),
    ],
)
def test_mistakes_get_a_message(arguments, advice):
    result = preview(*arguments)
    assert result.exit_code != 0 and advice in result.stderr
