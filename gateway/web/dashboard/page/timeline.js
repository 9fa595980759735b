/** One session: each prompt, its steps and its ending, and the files that differ. */
import { buttons } from "./actions.js";
import { card, view } from "./cards.js";
import { h } from "./dom.js";
import { line } from "./markdown.js";
import { HOME } from "./now.js";
import { loaded, money, section, when } from "./parts.js";
import { changed, read, readCard } from "./reads.js";
import { readRequests, request } from "./requests.js";
import { folding, redraw } from "./screen.js";

const TURNS = 20;

/** @param {string} session @param {string | null} linked the turn to show first @returns {Page} */
export function timelinePage(session, linked) {
  const subject = `history steps ${session}`;
  let [last, hasArrived] = [TURNS, false];

  function showEarlier() {
    last *= 2;
    changed([subject]);
  }

  /** @param {Schemas["Timeline"]} timeline */
  function arrive({ turns, has_earlier }) {
    if (linked && has_earlier && !turns.some((each) => each.id === linked)) {
      if (turns.length >= last) showEarlier();
      return;
    }
    hasArrived = true;
    const target = turns.find((each) => each.id === linked) ?? turns.at(-1);
    if (target && target !== turns[0]) redraw(() => document.getElementById(`turn-${target.id}`)?.scrollIntoView());
  }

  /** @param {Schemas["Timeline"]} timeline */
  function body({ title, folder, cost, changes, checks, pulls, agent, actions, has_earlier, turns }) {
    const asked = (readRequests().value ?? []).filter((each) => each.session === session);
    const place = folder.split("/").at(-1);
    const latest = turns.findLast((each) => each.step_count)?.id;
    const [showsChanges, toggle] = folding(`changes ${session}`);
    return [
      h(
        "p.facts",
        {},
        place && place !== title && h("code", { title: folder }, place),
        agent && h("span", {}, line(agent)),
        cost > 0 && `${money(cost)} so far`,
      ),
      section(
        "Timeline",
        has_earlier && h("button.button", { type: "button", onclick: showEarlier }, "Show earlier turns"),
        !turns.length && h("p.empty", {}, "No turns are kept for this session. Its next prompt will show here."),
        h(
          "ol.turns",
          {},
          turns.map((each) => turn(each, each.id === (linked ?? latest) || each.card.live)),
        ),
        asked.map((each) => request(each, false)),
        buttons(actions),
      ),
      checks && evidence("Checks", checks, ({ text }) => text !== ""),
      pulls && evidence("Pull requests", pulls, ({ rows, actions }) => rows.length + actions.length > 0),
      // Only when asked for, since it runs git where the agent is.
      changes &&
        section(
          "Changes",
          h("button.fold", toggle, "Files that differ from the merge base"),
          showsChanges && view(changes),
        ),
    ];
  }

  return {
    name: HOME,
    shows: ({ session: from, card: { kind, actions, draft } }) =>
      from === session && !draft && (kind !== "notice" || actions.length > 0),
    draw() {
      const path = `sessions/${encodeURIComponent(session)}?last=${last}`;
      const timeline = /** @type {Loaded<Schemas["Timeline"]>} */ (read(path, [subject], subject));
      if (timeline.value && !hasArrived) arrive(timeline.value);
      return {
        title: timeline.value?.title || "Session",
        body: loaded(timeline, (value) => h("div", {}, ...body(value))),
      };
    },
  };
}

/**
 * A section that is left out while it has nothing to say.
 * @param {string} title @param {string} command @param {(card: Card) => boolean} hasAny
 */
function evidence(title, command, hasAny) {
  const known = readCard(command);
  const drawn = loaded(known, (shown) => card({ ...shown, footer: "" }, command, true));
  return (known.value ? hasAny(known.value) : Boolean(known.error)) && section(title, drawn);
}

/** @param {Schemas["TimelineTurn"]} turn @param {boolean} atFirst whether its steps start unfolded */
function turn({ id, author, at, prompt, step_count, steps, card: outcome }, atFirst) {
  const [isOpen, toggle] = folding(steps, atFirst);
  return h(
    "li.turn",
    { id: `turn-${id}`, "data-key": id, tabindex: -1 },
    h("header", {}, h("strong", {}, author), when(at)),
    prompt && h("p.said", {}, prompt),
    step_count > 0 &&
      h(
        "div.steps",
        {},
        h("button.fold", toggle, `${step_count} step${step_count > 1 ? "s" : ""}`),
        isOpen && view(steps),
      ),
    card(outcome, id),
  );
}
