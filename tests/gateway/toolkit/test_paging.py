"""Reading lists a page at a time, and showing their start."""

import pytest

from gateway.contracts.cards import Row
from gateway.toolkit.paging import capped, pages


def service(by_cursor):
    asked = []

    async def read(cursor):
        asked.append(cursor)
        return by_cursor[cursor]

    return read, asked


@pytest.mark.parametrize("end", [None, ""])
async def test_cursors_are_followed_to_the_end_even_past_an_empty_page(end):
    read, asked = service({None: ([1, 2], "a"), "a": ([], "b"), "b": ([3], end)})

    assert [page async for page in pages(read)] == [[1, 2], [], [3]]
    assert asked == [None, "a", "b"]


async def test_no_page_is_read_past_the_limit_or_before_it_is_wanted():
    read, asked = service({None: ([1], "a"), "a": ([2], "b")})

    assert await anext(pages(read)) == [1]
    assert asked == [None]
    assert [page async for page in pages(read, most=2)] == [[1], [2]]


async def test_a_service_that_ignores_the_cursor_gives_its_page_once():
    read, _ = service({None: ([1], "a"), "a": ([1], "a")})

    assert [page async for page in pages(read)] == [[1]]


def test_rows_past_the_cap_are_counted():
    rows = [Row(text=str(number)) for number in range(1002)]

    assert capped(rows[:2], 2) == tuple(rows[:2])
    assert [row.text for row in capped(rows, 2)] == ["0", "1", "and 1,000 more"]
    assert capped(rows[:3], 2, "more on the hub")[-1].text == "and 1 more on the hub"
