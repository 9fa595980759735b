/** The latest messages of the dashboard's own conversation, which show over whatever page is open. */
import { redraw } from "./screen.js";

const MOST = 3;
const BRIEFLY = 6000;

/** @type {Map<string, { card: Card, cause: string }>} */
const notices = new Map();
/** @type {Set<string>} */
const hushed = new Set();

export function shownNotices() {
  return [...notices].filter(([, { card, cause }]) => card.kind !== "notice" || !hushed.has(cause));
}

/** @param {string} id @param {Card} card */
export function receive(id, card, cause = "") {
  const isEmpty = !card.text && !card.rows.length && !card.files.length;
  const isOver = (card.kind === "request" || card.kind === "status") && !card.live;
  if (isBrief(card) && !isEmpty) dismissBrief();
  if (isEmpty || isOver) notices.delete(id);
  else notices.set(id, { card, cause });
  for (const old of [...notices.keys()].slice(0, -MOST)) notices.delete(old);
  if (isBrief(card)) setTimeout(() => dismiss(id), BRIEFLY);
  redraw();
}

/** @param {string} text an error of the page's own @param {Card["draft"]} draft what it kept from being sent */
export function notify(text, draft = null) {
  const nothing = {
    rows: [],
    actions: [],
    files: [],
    footer: "",
    shell: "",
    live: false,
    news: false,
    kept_current: false,
  };
  receive("own", { kind: "error", text, draft, ...nothing });
}

/** @param {string} cause of the message whose response needs showing only if it is an error */
export function hush(cause) {
  hushed.add(cause);
  redraw();
}

/** @param {string} id */
export function dismiss(id) {
  notices.delete(id);
  redraw();
}

export function dismissBrief() {
  for (const [id, { card }] of notices) if (isBrief(card)) notices.delete(id);
}

/** @param {Card} card */
function isBrief({ kind, text, rows, actions, files, shell }) {
  return kind === "notice" && text.length < 120 && !rows.length && !actions.length && !files.length && !shell;
}
