/** The pages. A few are arranged here, and every other view, an adapter's too, gets one by its title. */
import { card, view } from "./cards.js";
import { chart } from "./chart.js";
import { chatPage } from "./chat.js";
import { h } from "./dom.js";
import { download, textOf } from "./files.js";
import { blocks } from "./markdown.js";
import { HOME, nowPage } from "./now.js";
import { loaded, section } from "./parts.js";
import { read, readCard } from "./reads.js";
import { timelinePage } from "./timeline.js";
import { CHAT } from "./unsent.js";

export const HEALTH = "Health";
const ON_HOME = ["Inbox", "Sessions"];

/** @type {Map<string, (overview: Overview) => Child>} */
const ARRANGED = new Map([
  ["Projects", () => h("div.board", {}, view("projects board"))],
  ["Cost", cost],
  [HEALTH, () => [section("Channels and agents", view("status health")), section("Set aside", view("outbox list"))]],
]);

/** @param {Overview} overview */
export function pageNames({ role }) {
  const offered = (readViews().value ?? []).map(pageOf).filter((name) => !ON_HOME.includes(name));
  const ordered = offered.toSorted((one, other) => Number(other === "Projects") - Number(one === "Projects"));
  return [...new Set([HOME, ...ordered, "Cost", ...(role === "owner" ? [HEALTH] : []), CHAT])];
}

/** @param {URLSearchParams} place @returns {Page} */
export function pageAt(place) {
  const [session, name] = [place.get("session"), place.get("page") ?? HOME];
  if (session) return timelinePage(session, place.get("turn"));
  if (name === HOME) return nowPage();
  if (name === CHAT) return chatPage();
  return { name, draw: (overview) => ({ title: name, body: ARRANGED.get(name)?.(overview) ?? views(name) }) };
}

/** @param {Overview} overview */
export function countTroubles({ role }) {
  const rows =
    role === "owner" ? ["status health", "outbox list"].flatMap((each) => readCard(each).value?.rows ?? []) : [];
  return rows.filter(({ state }) => state === "failed" || state === "warning").length;
}

function readViews() {
  return /** @type {Loaded<Schemas["View"][]>} */ (read("views", []));
}

/** @param {Schemas["View"]} view */
function pageOf({ title }) {
  return title.split(": ")[0] ?? title;
}

/** @param {string} name */
function views(name) {
  return loaded(readViews(), (all) => {
    const here = all.filter((each) => pageOf(each) === name);
    if (!here.length) return h("p.empty", {}, "You have no such page. Choose one from the menu.");
    return here.map(({ title, command }) =>
      title === name ? view(command) : section(title.slice(name.length + 2), view(command)),
    );
  });
}

/** @param {Overview} overview @returns {Child} */
function cost({ role }) {
  const days = loaded(readCard("cost days"), (spent) => {
    const [table] = spent.files;
    if (!table) return card(spent, "cost");
    return [
      h("div.panel", {}, h("div.bar", {}, blocks(spent.text), download(table)), chart(textOf(table))),
      section("By day", card({ ...spent, text: "", files: [] }, "cost")),
    ];
  });
  return [days, role === "owner" && section("Caps", view("budget list"))];
}
