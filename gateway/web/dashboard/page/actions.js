/** Buttons, and sending what they stand for through the inbox like any message. */
import { h } from "./dom.js";
import { call, HERE, wordsOf } from "./gateway.js";
import { blocks } from "./markdown.js";
import { problem } from "./parts.js";
import { redraw } from "./screen.js";
import { hush, notify } from "./notices.js";

/** The ids of messages that may not have arrived, by text. Sent again under its id, one is acted on once. */
const unsure = /** @type {Map<string, string>} */ (new Map());
const sending = /** @type {Map<string, Promise<string>>} */ (new Map());
/** @typedef {{ action: Action, about: string, isAnswer: boolean, error?: string }} Question */
/** @type {Question | undefined} */
let asking;

/**
 * Gives the `cause` of its responses.
 * @param {string} text
 * @param {Partial<Schemas["NewMessage"]>} fields
 */
export function send(text, fields) {
  const sent = sending.get(text) ?? post(text, fields).finally(() => sending.delete(text));
  sending.set(text, sent);
  return sent;
}

/** @param {string} text @param {Partial<Schemas["NewMessage"]>} fields */
async function post(text, fields) {
  const id = unsure.get(text) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unsure.set(text, id);
  const { cause } = /** @type {Schemas["Accepted"]} */ (await call(`${HERE}/messages`, { ...fields, id, text }));
  unsure.delete(text);
  return cause;
}

/** @param {string} command @param {boolean} isAnswer the request then changes or goes, which says enough */
async function press(command, isAnswer) {
  const cause = await send(`!${command}`, { pressed: true });
  if (isAnswer) hush(cause);
}

/**
 * @param {Action[]} actions
 * @param {{ about: string, isAnswer: boolean, isAsking?: boolean }} options unless it answers a request, a dangerous one
 * asks first. The buttons of a row that `isAsking` are guarded like a request's
 */
export function buttons(actions, { about, isAnswer, isAsking = isAnswer }) {
  const button = (/** @type {Action} */ action) => {
    const onclick = (/** @type {MouseEvent} */ event) => {
      // By the second click of two, another button can have moved under the pointer.
      if (event.detail > 1) return;
      if (action.asks || (!isAnswer && action.style === "danger")) ask({ action, about, isAnswer });
      else press(action.command, isAnswer).catch((/** @type {unknown} */ error) => notify(wordsOf(error)));
    };
    return h(`button.button.${action.style}`, { type: "button", "data-key": action.command, onclick }, action.label);
  };
  const answers = isAsking ? actions.map(({ command }) => command).join() : undefined;
  return actions.length > 0 && h("div.buttons", { "data-answers": answers }, actions.map(button));
}

/** @param {Question} question */
function ask(question) {
  asking = question;
  redraw(() => {
    document.querySelector("dialog")?.querySelector("form")?.reset();
    document.querySelector("dialog")?.showModal();
  });
}

/** It asks for a button's text, or whether it is meant, and stays until that has been sent. */
export function dialog() {
  if (!asking) return false;
  const [question, { action }] = [asking, asking];
  const shown = document.querySelector("dialog");
  const close = () => document.querySelector("dialog")?.close();
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const text = document.querySelector("dialog")?.querySelector("textarea")?.value.trim();
    if (text === "") return;
    press(`${action.command} ${text ?? ""}`.trim(), question.isAnswer).then(close, (/** @type {unknown} */ error) => {
      question.error = wordsOf(error);
      redraw();
    });
  };
  return h(
    "dialog",
    { "aria-labelledby": "question", open: shown?.open ? "" : undefined },
    h(
      "form",
      { onsubmit },
      h("h2", { id: "question" }, action.asks || `${action.label}?`),
      action.asks ? textBox({ "aria-labelledby": "question", rows: 3 }) : blocks(question.about),
      question.error && problem(question.error),
      h(
        "div.buttons",
        {},
        h("button.button", { type: "button", onclick: close }, "Cancel"),
        h(`button.button.${action.asks ? "primary" : "danger"}`, {}, action.asks ? "Send" : action.label),
      ),
    ),
  );
}

/**
 * Enter sends its form, and Shift+Enter starts a line.
 * @param {Attributes} attributes
 */
export function textBox(attributes) {
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (event.target instanceof HTMLTextAreaElement) event.target.form?.requestSubmit();
  };
  return h("textarea", { required: "", onkeydown, ...attributes });
}
