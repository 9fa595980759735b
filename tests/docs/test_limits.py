import pytest

from tests.docs.limits import amount, marks


@pytest.mark.parametrize(
    ("value", "unit", "shown"),
    [
        (25_000, None, "25,000"),
        (4000, "characters", "4,000 characters"),
        (0.8, "share", "80%"),
        (1.5, "seconds", "1.5 seconds"),
        (90, "seconds", "90 seconds"),
        (3600, "seconds", "1 hour"),
        (400 * 86_400, "seconds", "400 days"),
        (20 * 2**20, "bytes", "20 MB"),
        (5_000_000, "bytes", "5 MB"),
        (120, "bytes", "120 bytes"),
    ],
)
def test_a_value_is_shown_as_people_read_it(value, unit, shown):
    assert amount(value, unit) == shown


def test_constants_on_one_line_take_their_marks_in_order():
    source = 'A, B, C = 1, 2, 3\n"""Limit (access): People.\nLimit (api, bytes): A body.\nWhy."""\nD = 4\n"""Other."""'
    assert [(name, *mark.groups()) for name, mark in marks(source, "sample")] == [
        ("A", "access", None, "People"),
        ("B", "api", "bytes", "A body"),
    ]


@pytest.mark.parametrize("source", ['A = 1\n"""Limit (access) People."""', "A = 1  # Limit (access): People."])
def test_a_mark_that_would_be_left_off_the_page_is_refused(source):
    with pytest.raises(AssertionError, match="sample is not marked"):
        marks(source, "sample")
