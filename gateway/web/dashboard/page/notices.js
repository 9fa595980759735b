/** The latest messages of the dashboard's own conversation, which show over whatever page is open. Chat keeps them all. */
import { redraw } from "./screen.js";

const MOST = 3;
const BRIEFLY = 6000;

/** @typedef {{ id: string, card: Card, cause: string, session: string }} Notice */
/** @type {Map<string, Notice>} */
const notices = new Map();
/** Each is a cause and a kind of card. @type {Set<string>} */
const hushed = new Set();
/** The text that each had, so that a new footer does not bring it back. @type {Map<string, string>} */
const dismissed = new Map();

/** Those that matter most come last, since a phone shows only that one. */
export function shownNotices() {
  const weight = (/** @type {Notice} */ { card }) =>
    ["error", "request"].indexOf(card.kind) - +(card.kind === "status");
  return [...notices.values()]
    .filter(({ card, cause }) => !hushed.has(`${cause} ${card.kind}`))
    .toSorted((one, other) => weight(one) - weight(other));
}

/** @param {Notice} notice */
export function receive(notice) {
  const { id, card } = notice;
  const isEmpty = !card.text && !card.rows.length && !card.files.length;
  const isOver = (card.kind === "request" || card.kind === "status") && !card.live;
  const isOld = dismissed.has(id) && (card.kind === "status" || card.kept_current || dismissed.get(id) === card.text);
  if (isBrief(card) && !isEmpty) for (const each of notices.values()) if (isBrief(each.card)) drop(each.id);
  if (isEmpty || isOver || isOld) notices.delete(id);
  else notices.set(id, notice);
  for (const old of [...notices.keys()].slice(0, -MOST)) drop(old);
  if (isBrief(card)) setTimeout(() => notices.get(id) === notice && dismiss(id), BRIEFLY);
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
  dismissed.delete("own");
  receive({ id: "own", cause: "", session: "", card: { kind: "error", text, draft, ...nothing } });
}

/** @param {string} cause of a message @param {Card["kind"]} kind of its response that the page has no need to show */
export function hush(cause, kind) {
  hushed.add(`${cause} ${kind}`);
  redraw();
}

/** @param {string} id @param {Card} [card] as it was seen elsewhere on the page */
export function dismiss(id, card) {
  drop(id);
  if (card) dismissed.set(id, card.text);
  redraw();
}

/** The person has gone on to something else. What waits for an answer, or has their own words, stays. */
export function dismissSeen() {
  for (const { id, card } of notices.values()) if (card.kind !== "request" && !card.draft) dismiss(id);
}

/** @param {string} id */
function drop(id) {
  const notice = notices.get(id);
  if (notice) dismissed.set(id, notice.card.text);
  notices.delete(id);
}

/** @param {Card} card */
function isBrief({ kind, text, rows, actions, files, shell }) {
  return kind === "notice" && text.length < 120 && !rows.length && !actions.length && !files.length && !shell;
}
