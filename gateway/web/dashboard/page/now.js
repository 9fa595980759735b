/** Now: what needs the person, which is the card of `!needs`, and their sessions. */
import { buttons } from "./actions.js";
import { card, label, list, view } from "./cards.js";
import { h } from "./dom.js";
import { line } from "./markdown.js";
import { shownNotices } from "./notices.js";
import { address, loaded, section } from "./parts.js";
import { readCard } from "./reads.js";
import { readRequests, request } from "./requests.js";
import { folding } from "./screen.js";
import { isOurs } from "./sending.js";
import { CHAT } from "./unsent.js";

export const HOME = "Now";
export const NEEDS = "needs";
/** As many requests as the gateway gives in full. */
const MOST_WHOLE = 50;

/** @returns {Page} */
export function nowPage() {
  return {
    name: HOME,
    shows: isOnPage,
    draw: (overview) => ({
      title: HOME,
      body: [section("Needs you", ...needs(overview)), section("Sessions", view("sessions tree"))],
    }),
  };
}

/**
 * A session's card with buttons has its row here. But a question that a press has just raised could be out of sight.
 * @param {{ card: Card, cause: string, session: string }} message
 */
function isOnPage({ card: { kind, actions }, cause, session }) {
  return session ? actions.length > 0 : kind === "request" && !isOurs(cause);
}

/** @param {Overview} overview */
export function countNeeds({ requests }) {
  return requests.length + besidesRequests(readCard(NEEDS).value).filter(({ menu }) => menu.length).length;
}

/**
 * Requests are drawn whole, and need not wait for the workspace as the rest can.
 * @param {Card | undefined} all
 */
function besidesRequests(all) {
  const isRequest = (/** @type {Row} */ { text, actions: [first] }) =>
    first ? first.command.startsWith("inbox ") : text.endsWith(" more requests");
  return all?.rows.filter((row) => !isRequest(row)) ?? [];
}

/** @param {Overview} overview */
function needs({ requests, role }) {
  const inToasts = shownNotices().flatMap((each) => (isOnPage(each) ? [] : each.card.actions[0]?.command));
  const asked = loaded(readRequests(), (whole) => {
    const rest = whole.length < MOST_WHOLE ? 0 : requests.length - whole.length;
    const listed = whole.filter((each) => !inToasts.includes(each.card.actions[0]?.command));
    return [...listed.map((each) => request(each, true)), rest > 0 && h("p.quiet", {}, `${rest} more follow these.`)];
  });
  const others = loaded(readCard(NEEDS), (all) => [
    !all.rows.length && !requests.length && h("p.empty", {}, line(all.text), " ", waysToBegin(role)),
    ...besidesRequests(all).map(need),
    all.footer && h("p.problem", {}, line(all.footer)),
  ]);
  return [asked, others];
}

/** @param {Overview["role"]} role */
function waysToBegin(role) {
  const link = (/** @type {string} */ page) => h("a", { href: address({ page }) }, page);
  const idea = role === "owner" ? [", or file an idea in ", link("Projects")] : [];
  return role !== "viewer" && ["Send a prompt in ", link(CHAT), ...idea, "."];
}

/** @param {Row} row */
function need({ text, state, session, more, rows, menu }) {
  if (!menu.length) return h("p.quiet", {}, line(text));
  const key = `need ${text.split(" · ")[0] ?? ""} ${session}`;
  const [isOpen, toggle] = folding(key);
  // A button that would only show what the row unfolds to does that here.
  const reading = menu.find(({ command }) => command === more);
  const others = menu.filter((action) => action !== reading);
  const unfolded = () =>
    loaded(readCard(more), (shown) => {
      const actions = reading ? [...shown.actions.filter(({ style }) => style === "primary"), ...others] : [];
      return card({ ...shown, actions, footer: "" }, key, true);
    });
  return h(
    `article.asking.${state}`,
    { "data-key": key, tabindex: -1 },
    h("p.need", {}, label(text)),
    list(rows, key),
    (session || (more && !reading)) &&
      h(
        "div.links",
        {},
        more && !reading && h("button.fold", toggle, "Details"),
        session && h("a", { href: address({ session }) }, "Timeline"),
      ),
    reading && h("div.links", {}, h(`button.${isOpen ? "fold" : "button.primary"}`, toggle, reading.label)),
    isOpen && h("div.unfolded", {}, unfolded()),
    !reading && buttons(menu, { isGuarded: true }),
  );
}
