/** The signed-in dashboard: its frame, and what the stream's events do to it. */
import { MESSAGES } from "./chat.js";
import { dialog } from "./dialog.js";
import { h } from "./dom.js";
import { brand } from "./entrance.js";
import { call, CONVERSATION, signOut, wordsOf } from "./gateway.js";
import { dismiss, dismissSeen, notify, receive } from "./notices.js";
import { countNeeds, HOME, NEEDS } from "./now.js";
import { countTroubles, HEALTH, pageAt, pageNames } from "./pages.js";
import { address } from "./parts.js";
import { beginDrawing, changed } from "./reads.js";
import { redraw } from "./screen.js";
import { noteResponse } from "./sending.js";
import { Stream } from "./stream.js";
import { toasts } from "./toasts.js";
import { CHAT, offer } from "./unsent.js";

/** These tell ages or health, which change with no event. */
const AGEING = ["status", "outbox", "log"];
const TICK = 30_000;
/** Working out what is needed can run git, so a page with no other reason to does it only at every fourth. */
const TICKS_FOR_NEEDS = 4;

export class App {
  #page = pageAt(new URLSearchParams(location.hash.slice(1)));
  #stream = new Stream(
    (kind, data) => this.#onEvent(kind, data),
    () => changed(),
  );
  /** @type {Overview | undefined} */
  #overview;
  #ticks = 0;

  start() {
    void this.#stream.follow();
    setInterval(() => void this.#tick().catch(() => undefined), TICK);
  }

  /** @param {URLSearchParams} place */
  go(place) {
    this.#page = pageAt(place);
    dismissSeen();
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
    const waiting = countNeeds(overview);
    document.title = `${waiting ? `(${waiting}) ` : ""}${title} · Patchbay`;
    return h(
      "div",
      {},
      lost,
      h("button.button.skip", { type: "button", onclick: focusMain }, "Skip to content"),
      this.#frame(overview),
      h(
        "main",
        { tabindex: -1, "data-key": location.hash },
        h(`h1.${title === this.#page.name ? "named" : ""}`, {}, title),
        body,
      ),
      h("p.unseen", { role: "status" }, waiting > 0 && `${waiting} waiting for you`),
      toasts(this.#page),
      dialog(),
    );
  }

  /** @param {Overview} overview */
  #frame(overview) {
    const counts = new Map([
      [HOME, countNeeds(overview)],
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

  /** @param {string} kind @param {unknown} data */
  #onEvent(kind, data) {
    if (kind === "views") changed(/** @type {Schemas["ViewsEvent"]} */ (data).commands);
    if (kind === "overview") this.#overview = /** @type {Overview} */ (data);
    if (kind === "message") {
      const { id, conversation, card: shown, cause, session } = /** @type {Schemas["MessageEvent"]} */ (data);
      if (conversation !== CONVERSATION) return;
      noteResponse(cause, shown);
      if (this.#page.name === CHAT) dismiss(id, shown);
      else receive({ id, card: shown, cause, session });
      if (shown.draft && !shown.draft.later) offer(shown.draft.text);
      changed([MESSAGES]);
    }
    redraw();
  }

  /** A tab that is out of sight has no stream, but its title still counts what waits. */
  async #tick() {
    if (++this.#ticks % TICKS_FOR_NEEDS === 0) changed([NEEDS]);
    if (document.hidden) this.#onEvent("overview", await call("overview"));
    else changed(AGEING);
  }
}

function focusMain() {
  document.querySelector("main")?.focus({ preventScroll: true });
}
