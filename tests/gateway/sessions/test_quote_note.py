from hypothesis import given
from hypothesis import strategies as st

from gateway.contracts.channel import Quote
from gateway.sessions.quote_note import MOST_CHARACTERS, MOST_QUOTES, within_limits

SIZES = st.lists(st.sampled_from([0, 1, 900, 6_000, 20_000, 40_000]), max_size=60)


@given(SIZES.map(lambda sizes: sizes[:3]), SIZES)
def test_what_is_quoted_fits_and_anything_left_out_is_named(own, earlier):
    quotes = [Quote(how="forwarded", text="a" * size) for size in own]
    quotes += [Quote(how="earlier", text="b" * size, id=str(number)) for number, size in enumerate(earlier)]
    kept, missing = within_limits(quotes)

    assert len(kept) <= MOST_QUOTES
    assert sum(len(quote.text.rstrip("…")) for quote in kept) <= MOST_CHARACTERS
    assert bool(missing) == (kept != quotes)
    assert [quote.id for quote in kept] == sorted((quote.id for quote in kept), key=lambda id: int(id or -1))


def test_a_long_first_message_leaves_room_for_the_latest():
    kept, missing = within_limits([Quote(how="earlier", text=text) for text in ("a" * 30_000, "so fix b")])
    assert ([len(quote.text) for quote in kept], len(missing)) == ([MOST_CHARACTERS - 8 + 1, 8], 1)
