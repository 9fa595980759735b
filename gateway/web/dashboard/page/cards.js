/** Drawing a card. `key` names its place on the page, by which what is unfolded stays so. */
import { buttons } from "./actions.js";
import { source } from "./code.js";
import { h, numbering } from "./dom.js";
import { attachment, isPicture, opened } from "./files.js";
import { blocks, line } from "./markdown.js";
import { address, loaded } from "./parts.js";
import { readCard } from "./reads.js";
import { folding } from "./screen.js";
import { resendButton } from "./unsent.js";

/** @param {string} command one that only reads */
export function view(command, key = command, /** @type {Action[]} */ drawnAbove = []) {
  const isNew = (/** @type {Action} */ action) => drawnAbove.every((each) => each.command !== action.command);
  return loaded(readCard(command), (shown) => card({ ...shown, actions: shown.actions.filter(isNew) }, key));
}

/** @param {Card} card @param {string} key @param {boolean} isGuarded see `buttons` @returns {HTMLElement} */
export function card({ kind, live, text, rows, files, shell, footer, actions, draft }, key, isGuarded = false) {
  // A request is there to be read whole, and its buttons say what its footer does.
  const isRequest = kind === "request";
  return h(
    `div.card.${kind}.${live ? "live" : ""}`,
    {},
    blocks(text),
    list(rows, key),
    files.map((file) => attachment(file, key, isRequest)),
    shell && !text.includes(shell) && source(shell),
    buttons(actions, { isAnswer: isRequest, isGuarded: isGuarded || isRequest }),
    draft && resendButton(draft.text),
    footer && !isRequest && h("p.small", {}, line(footer)),
  );
}

/** @param {Row[]} rows @param {string} key @returns {HTMLElement | false} */
export function list(rows, key) {
  const unique = numbering();
  // What follows a row's first dot is its state or its age, which changes.
  const name = (/** @type {Row} */ each) => each.more || each.session || (each.text.split(" · ")[0] ?? "");
  return (
    rows.length > 0 &&
    h(
      "ul.rows",
      {},
      rows.map((each) => row(each, `${key}/${unique(name(each))}`)),
    )
  );
}

/** @param {Row} row @param {string} key */
function row({ text, state, session, document, more, rows, actions, menu }, key) {
  // By its command, it stays unfolded when it moves to another column.
  const [isOpen, toggle] = folding(more || key, document !== null && isPicture(document));
  const [showsMenu, toggleMenu] = folding(`${key} menu`);
  const isAsking = state === "asking" && !session;
  const offered = isAsking && menu.length ? menu : [...menu, ...actions];
  const inSight = isAsking || showsMenu ? offered : offered.filter(({ style }) => style === "primary");
  const words = label(text);
  const name = words.textContent;
  const folds = Boolean(document ?? more);
  const fold = folds && h("button.fold", { ...toggle, "aria-label": `Unfold ${name}` });
  const hasLinks = words.querySelector("a") !== null;
  const link = session && h("a.label", { href: address({ session }) }, hasLinks ? "Timeline" : words);
  const main = hasLinks
    ? [words, link, fold]
    : link
      ? [link, fold]
      : [folds ? h("button.fold.label", toggle, words) : words];
  return h(
    "li.row",
    { "data-key": key, tabindex: -1 },
    h(
      "div.bar",
      {},
      state && h(`span.state.${state}`, { "aria-hidden": true }),
      ...main,
      offered.length > 0 && !isAsking && h("button.menu", { ...toggleMenu, "aria-label": `Actions for ${name}` }, "⋯"),
    ),
    buttons(inSight, { isGuarded: !showsMenu }),
    list(rows, key),
    isOpen && h("div.unfolded", {}, document && opened(document), more && view(more, more, inSight)),
  );
}

/**
 * A row's text, with all after its first dot in a quieter voice.
 * @param {string} text
 */
export function label(text) {
  const parts = line(text);
  const at = parts.findIndex((part) => typeof part === "string" && part.includes(" · "));
  const dotted = parts[at];
  if (typeof dotted !== "string") return h("span.words", {}, parts);
  const [first, ...others] = dotted.split(" · ");
  const rest = h("span.quiet", {}, others.join(" · "), parts.slice(at + 1));
  return h("span.words", {}, h("span.lead", {}, parts.slice(0, at), first), " ", rest);
}
