/** The signed-in dashboard: its frame, and what the stream's events do to it. */
import { dialog } from "./actions.js";
import { card } from "./cards.js";
import { MESSAGES } from "./chat.js";
import { h } from "./dom.js";
import { brand } from "./entrance.js";
import { call, CONVERSATION, signOut, wordsOf } from "./gateway.js";
import { dismiss, dismissBrief, notify, receive, shownNotices } from "./notices.js";
import { countTroubles, HEALTH, HOME, pageAt, pageNames } from "./pages.js";
import { address } from "./parts.js";
import { beginDrawing, changed } from "./reads.js";
import { redraw } from "./screen.js";
import { Stream } from "./stream.js";
import { CHAT, offer } from "./unsent.js";

/** These tell ages or health, which change with no event. */
const AGEING = ["status", "outbox", "log"];
const TICK = 30_000;

export class App {
  #page = pageAt(new URLSearchParams(location.hash.slice(1)));
  #stream = new Stream(
    (kind, data) => this.#onEvent(kind, data),
    () => changed(),
  );
  /** @type {Overview | undefined} */
  #overview;

  start() {
    void this.#stream.follow();
    setInterval(() => void this.#tick().catch(() => undefined), TICK);
  }

  /** @param {URLSearchParams} place */
  go(place) {
    this.#page = pageAt(place);
    dismissBrief();
    redraw(() => {
      window.scrollTo(0, 0);
      focusMain();
    });
  }

  draw() {
    beginDrawing();
    const overview = this.#overview;
    const lost = h("p.lost", { role: "status" }, this.#stream.isLost && "Patchbay cannot be reached. Trying again…");
    if (!overview) return h("div", {}, lost);
    const { title, body } = this.#page.draw(overview);
    const waiting = overview.requests.length;
    document.title = `${waiting ? `(${waiting}) ` : ""}${title} · Patchbay`;
    return h(
      "div",
      {},
      lost,
      h("button.button.skip", { type: "button", onclick: focusMain }, "Skip to content"),
      this.#frame(overview),
      h("main", { tabindex: -1, "data-key": location.hash }, h("h1", {}, title), body),
      h("p.unseen", { role: "status" }, waiting > 0 && `${waiting} waiting for you`),
      h("aside.notices", { "aria-label": "Replies", "aria-live": "polite", tabindex: -1 }, this.#notices()),
      dialog(),
    );
  }

  /** @param {Overview} overview */
  #frame(overview) {
    const counts = new Map([
      [HOME, overview.requests.length],
      [HEALTH, countTroubles(overview)],
    ]);
    const link = (/** @type {string} */ page) => {
      const attributes = { href: address({ page }), "aria-current": page === this.#page.name ? "page" : undefined };
      const count = counts.get(page);
      return h("a", { ...attributes, "data-key": page }, page, count ? [" ", h("span.badge", {}, String(count))] : "");
    };
    const onclick = () => void signOut().catch((/** @type {unknown} */ error) => notify(wordsOf(error)));
    return h(
      "header.frame",
      {},
      brand(),
      h("nav", { "aria-label": "Pages" }, pageNames(overview).map(link)),
      h("p.person", {}, h("span", {}, overview.person), h("button.link", { type: "button", onclick }, "Sign out")),
    );
  }

  #notices() {
    const isOnPage = (/** @type {Card} */ { kind }) => kind === "request" && this.#page.name === HOME;
    return shownNotices()
      .filter(([, notice]) => !isOnPage(notice.card))
      .map(([id, { card: shown }]) => {
        const close = h("button.menu", { type: "button", "aria-label": "Dismiss", onclick: () => dismiss(id) }, "×");
        return h("div.toast", { "data-key": id }, card(shown, id), close);
      });
  }

  /** @param {string} kind @param {unknown} data */
  #onEvent(kind, data) {
    if (kind === "views") changed(/** @type {Schemas["ViewsEvent"]} */ (data).commands);
    if (kind === "overview") this.#overview = /** @type {Overview} */ (data);
    if (kind === "message") {
      const { id, conversation, card: shown, cause } = /** @type {Schemas["MessageEvent"]} */ (data);
      if (conversation !== CONVERSATION) return;
      if (this.#page.name === CHAT) dismiss(id);
      else receive(id, shown, cause);
      if (shown.draft && !shown.draft.later) offer(shown.draft.text);
      changed([MESSAGES]);
    }
    redraw();
  }

  /** A tab that is out of sight has no stream, but its title still counts what waits. */
  async #tick() {
    if (document.hidden) this.#onEvent("overview", await call("overview"));
    else changed(AGEING);
  }
}

function focusMain() {
  document.querySelector("main")?.focus({ preventScroll: true });
}
