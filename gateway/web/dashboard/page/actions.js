/** Buttons. A press sends what it stands for, like any message. */
import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { wordsOf } from "./gateway.js";
import { dismissSeen, hush, notify } from "./notices.js";
import { send } from "./sending.js";

/**
 * @param {Action[]} actions
 * @param {{ isAnswer?: boolean, isGuarded?: boolean }} options unless it answers a request, a dangerous one is
 * confirmed first. Buttons that are guarded take no click just after they have moved, as a request's
 */
export function buttons(actions, { isAnswer = false, isGuarded = isAnswer } = {}) {
  const button = (/** @type {Action} */ action) => {
    const press = async (text = "", question = "") => {
      dismissSeen();
      const cause = await send(`!${action.command} ${text}`.trim(), { pressed: true, question });
      // The request then changes or goes, which says enough.
      if (isAnswer) hush(cause, "notice");
      return cause;
    };
    const onclick = (/** @type {MouseEvent} */ event) => {
      // By the second click of two, another button can have moved under the pointer.
      if (event.detail > 1) return;
      const question = !isAnswer && action.style === "danger" ? questionFor(action, event) : "";
      if (action.asks) ask({ action, press });
      else press("", question).catch((/** @type {unknown} */ error) => notify(wordsOf(error)));
    };
    return h(`button.button.${action.style}`, { type: "button", "data-key": action.command, onclick }, action.label);
  };
  const answers = isGuarded ? actions.map(({ command }) => command).join() : undefined;
  return actions.length > 0 && h("div.buttons", { "data-answers": answers }, actions.map(button));
}

/** The gateway asks it, unless the command has a better one. @param {Action} action @param {MouseEvent} click */
function questionFor({ label }, { currentTarget }) {
  const about = /** @type {Element} */ (currentTarget).closest(".row, .card")?.querySelector(".words, .prose");
  return Array.from(`${label}? ${about?.textContent ?? ""}`)
    .slice(0, 300)
    .join("");
}
