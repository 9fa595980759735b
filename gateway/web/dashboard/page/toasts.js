/** Drawing the notices. A phone shows only one, and of that the first lines. Unless unfolded, most soon go. */
import { card } from "./cards.js";
import { h } from "./dom.js";
import { dismiss, dismissSeen, shownNotices } from "./notices.js";
import { folding } from "./screen.js";
import { isOurs } from "./sending.js";

/** The longest text that a phone shows whole. */
const SHORT = 110;

/** @param {Page} page */
export function toasts(page) {
  const shown = shownNotices().filter((notice) => !page.shows?.(notice));
  return h("aside.notices", { "aria-label": "Replies", "aria-live": "polite", tabindex: -1 }, shown.map(toast));
}

/** @param {import("./notices.js").Notice} notice */
function toast({ id, cause, card: shown }) {
  const { kind, text, rows, files, actions, draft } = shown;
  const hasMore = text.length > SHORT || text.includes("\n") || rows.length + files.length > 0;
  // Nothing is agreed to from its first lines, so the buttons fold away with the rest.
  const folds = hasMore || (kind !== "status" && (actions.length > 0 || draft !== null));
  const [isOpen, toggle] = folding(`toast ${id}`, isOurs(cause) && kind === "request");
  const [drawn, stays] = [card(shown, id), isOpen || kind === "request" || kind === "error"];
  return h(
    `div.toast.${!folds ? "short" : isOpen ? "" : "folded"}.${stays ? "" : "passing"}`,
    {
      "data-key": id,
      onanimationend: (/** @type {Event} */ event) => event.target === event.currentTarget && dismissSeen(),
    },
    drawn,
    folds && !isOpen && h("p.gist", { "data-words": gistOf(drawn) }),
    folds && h("button.link.unfold", toggle, isOpen ? "Less" : "More"),
    h("button.menu", { type: "button", "aria-label": "Dismiss", onclick: () => dismiss(id) }, "×"),
  );
}

/** Its first words, run together. @param {HTMLElement} drawn */
function gistOf(drawn) {
  const parts = [...drawn.querySelectorAll(".prose > :not(ul, ol), .prose li, .words")].slice(0, 4);
  return parts
    .map((part) => part.textContent.slice(0, SHORT).replace(/[^.:?!…]$/, "$&:"))
    .join(" ")
    .replace(/:$/, "");
}
