/** Asking for a button's text. What was typed stays until the gateway has taken it. */
import { h } from "./dom.js";
import { wordsOf } from "./gateway.js";
import { blocks } from "./markdown.js";
import { hush } from "./notices.js";
import { redraw } from "./screen.js";
import { hasFailed, refusalOf } from "./sending.js";

/** @typedef {{ action: Action, press: (text: string) => Promise<string> }} Question */
/** @type {(Question & { error?: string, isSending?: boolean }) | undefined} */
let asking;
/** The last words for each button, with their cause once they are sent. They come back unless they were taken. */
const typed = /** @type {Map<string, { text: string, cause?: string }>} */ (new Map());

/** @param {Question} question */
export function ask(question) {
  const before = typed.get(question.action.command);
  asking = question;
  redraw(() => {
    const input = box();
    if (input) input.value = before && (!before.cause || hasFailed(before.cause)) ? before.text : "";
    element()?.showModal();
  });
}

export function dialog() {
  if (!asking) return false;
  const [question, { action, error, isSending }] = [asking, asking];
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    if (!question.isSending) void submit(question);
  };
  const oninput = () => typed.set(action.command, { text: box()?.value ?? "" });
  return h(
    "dialog",
    { "aria-labelledby": "question", open: element()?.open ? "" : undefined },
    h(
      "form",
      { onsubmit },
      h("h2", { id: "question" }, action.asks),
      textBox({ "aria-labelledby": "question", rows: 4, oninput }),
      error && h("div.problem", { role: "alert" }, blocks(error)),
      h(
        "div.buttons",
        {},
        h("button.button", { type: "button", onclick: () => element()?.close() }, "Cancel"),
        h("button.button.primary", { "aria-busy": isSending }, isSending ? "Sending…" : "Send"),
      ),
    ),
  );
}

/**
 * Enter sends its form, and Shift+Enter starts a line. On a touch screen, which has no Shift, Enter starts a line.
 * @param {Attributes} attributes
 */
export function textBox(attributes) {
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(hover: none)").matches) return;
    event.preventDefault();
    if (event.target instanceof HTMLTextAreaElement) event.target.form?.requestSubmit();
  };
  return h("textarea", { required: "", onkeydown, ...attributes });
}

/** @param {NonNullable<typeof asking>} question */
async function submit(question) {
  const text = box()?.value.trim();
  if (!text) return;
  const isShown = () => asking === question && element()?.open;
  Object.assign(question, { isSending: true, error: "" });
  redraw();
  try {
    const cause = await question.press(text);
    typed.set(question.action.command, { text, cause });
    question.error = await refusalOf(cause);
    if (question.error && isShown()) hush(cause, "error");
  } catch (error) {
    question.error = wordsOf(error);
  }
  question.isSending = false;
  if (!question.error && isShown()) element()?.close();
  redraw();
}

function element() {
  return document.querySelector("dialog");
}

function box() {
  return element()?.querySelector("textarea");
}
