"""Turning one card into the messages that a channel can carry."""

from collections.abc import Callable, Iterable, Iterator

from gateway.contracts.cards import Action, Card, File, Row, row_lines
from gateway.contracts.channel import Abilities
from gateway.toolkit.markdown import paragraphs
from gateway.toolkit.splitting import cut, split

REPEAT_LABEL = "_(Sent again: the first copy may have arrived.)_\n\n"
MAX_ACTIONS = 25
LONGEST_TEXT = 50_000
"""Limit (measurements, characters): One message to a chat. Past this, its start is shown and the whole is attached."""
LONGEST_FOOTER = 1_000


def lay_out(card: Card, abilities: Abilities, measure: Callable[[str], int]) -> dict[str, Card]:
    """The parts by name, in sending order. The last text carries the footer and the buttons; files follow it."""
    if abilities.whole_cards:
        return {"t0": card}
    if card.rows:
        text = paragraphs(card.text, "\n".join(row_lines(card.rows)))
        card = card.but(text=text, rows=(), actions=(*card.actions, *_actions(card.rows))[:MAX_ACTIONS])
    # A file is named by its place in the card, so that no change to the text makes one look unsent.
    reasons = [abilities.cannot_carry(file) for file in card.files]
    files = {f"f{n}": file for n, file in enumerate(card.files) if not reasons[n]}
    if any(reasons):
        card = card.but(text=paragraphs(card.text, *(f"⚠️ {reason}" for reason in reasons if reason)))
    if len(card.footer) > LONGEST_FOOTER:  # it would leave no room for the text
        card = card.but(text=paragraphs(card.text, card.footer), footer="")
    if len(card.text) > LONGEST_TEXT:
        whole = File(name="message.md", mime="text/markdown", content=card.text.encode())
        start = cut(card.text, abilities.max_size // 2)[0]
        card = card.but(text=f"{start}\n\n_The whole is attached._")
        files = {f"f{len(card.files)}": whole} | files

    room = abilities.max_size - measure(REPEAT_LABEL + card.footer)
    *earlier, last = split(card.text, room, measure) or [""]
    if last and card.actions and measure(f"{REPEAT_LABEL}{last}\n\n{card.footer}") > abilities.max_with_actions:
        earlier, last = [*earlier, last], ""
    texts = [Card(text=text, kind=card.kind, live=card.live) for text in earlier]
    if last or card.footer or card.actions or not files:
        texts.append(card.but(text=last, files=()))
    attached = {name: Card(kind=card.kind, files=(file,)) for name, file in files.items()}
    return {f"t{n}": part for n, part in enumerate(texts)} | attached


def _actions(rows: Iterable[Row]) -> Iterator[Action]:
    for row in rows:
        yield from row.actions
        yield from _actions(row.rows)
