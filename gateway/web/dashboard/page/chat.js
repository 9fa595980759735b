/** The dashboard's own conversation: a place to type commands, and where the replies to its buttons are kept. */
import { send, textBox } from "./actions.js";
import { card } from "./cards.js";
import { h } from "./dom.js";
import { HERE, wordsOf } from "./gateway.js";
import { line } from "./markdown.js";
import { notify } from "./notices.js";
import { loaded } from "./parts.js";
import { read } from "./reads.js";
import { redraw } from "./screen.js";
import { CHAT, offer } from "./unsent.js";

/** The subject under which its messages are read. No command can have this name. */
export const MESSAGES = "#messages";

/** @returns {Page} */
export function chatPage() {
  let newest = "";
  /** @type {Schemas["Entry"] | undefined} */
  let above;

  /** @param {Schemas["Transcript"]} transcript */
  function log({ entries }) {
    const id = entries.at(-1)?.id ?? "";
    if (id !== newest) redraw(() => window.scrollTo(0, document.body.scrollHeight));
    newest = id;
    if (!entries.length) return h("p.empty", {}, line("Type `!help` for the commands, or anything else as a prompt."));
    return h("div.messages", { tabindex: -1 }, entries.map(entry));
  }

  return {
    name: CHAT,
    draw() {
      const transcript = /** @type {Loaded<Schemas["Transcript"]>} */ (
        read(`${HERE}/transcript`, [MESSAGES, "history"])
      );
      const box = textBox({ "aria-label": "A prompt or a command", placeholder: "A prompt, or !help", rows: 2 });
      // What is written under a builder's message is for that builder. Nothing changes that while it is being written.
      if (!document.querySelector("textarea")?.value) above = transcript.value?.entries.at(-1);
      const form = h(
        "form.composer",
        { onsubmit },
        above && replyChoice(above),
        box,
        h("button.button.primary", {}, "Send"),
      );
      return { title: CHAT, body: [loaded(transcript, log), form] };
    },
  };
}

/** @param {Schemas["Entry"]} entry */
function entry({ id, author, card: shown }) {
  return h("article", { "data-key": id }, author ? h("p.said", {}, shown.text) : card(shown, id));
}

/** @param {Schemas["Entry"]} entry */
function replyChoice({ speaker, reply_to }) {
  const choice = h("input", { type: "checkbox", name: "reply_to", value: reply_to, checked: "" });
  return speaker && h("label", { "data-key": reply_to }, choice, ` Reply to ${speaker}`);
}

/** @param {SubmitEvent} event */
function onsubmit(event) {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  const [box, reply] = [form.querySelector("textarea"), form.querySelector("input")];
  const text = box?.value ?? "";
  if (!box || !text.trim()) return;
  box.value = "";
  send(text.trim().replace(/^\/(?=[a-z-]+(\s|$))/i, "!"), { reply_to: reply?.checked ? reply.value : "" }).catch(
    (/** @type {unknown} */ error) => {
      notify(wordsOf(error), offer(text) ? null : { text, files: [], later: false });
    },
  );
}
