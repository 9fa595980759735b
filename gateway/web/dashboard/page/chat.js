/** The dashboard's own conversation: a place to type commands, and where the replies to its buttons are kept. */
import { buttons } from "./actions.js";
import { attach, attachButton, attachedFiles, encoded, hasAttached, takeAttached } from "./attaching.js";
import { card } from "./cards.js";
import { textBox } from "./dialog.js";
import { h } from "./dom.js";
import { HERE, wordsOf } from "./gateway.js";
import { line } from "./markdown.js";
import { notify } from "./notices.js";
import { loaded } from "./parts.js";
import { read, readCard } from "./reads.js";
import { folding, redraw } from "./screen.js";
import { refusalOf, send } from "./sending.js";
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
    draw({ role }) {
      const transcript = /** @type {Loaded<Schemas["Transcript"]>} */ (
        read(`${HERE}/transcript`, [MESSAGES, "history"])
      );
      const box = textBox({
        "aria-label": "A prompt or a command",
        placeholder: "A prompt, or !help",
        rows: 2,
        required: hasAttached() ? undefined : "",
        onpaste: (/** @type {ClipboardEvent} */ { clipboardData }) => {
          // A spreadsheet's cells come with a picture of themselves.
          if (!clipboardData?.getData("text/plain")) attach(clipboardData?.files ?? []);
        },
      });
      // What is written under a builder's message is for that builder. Nothing changes that while it is being written.
      if (!document.querySelector("main")?.querySelector("textarea")?.value) above = transcript.value?.entries.at(-1);
      const form = h(
        "form.composer",
        { onsubmit },
        above && replyChoice(above),
        attachedFiles(),
        box,
        h("button.button.primary", {}, "Send"),
        role !== "viewer" && tools(),
      );
      return { title: CHAT, body: [loaded(transcript, log), form] };
    },
  };
}

function tools() {
  const [isOpen, toggle] = folding("new session");
  const starts = isOpen && buttons(readCard("sessions starts").value?.actions ?? []);
  return [
    h("div.links", {}, attachButton(), h("button.link", toggle, "New session…")),
    starts && h("div.starts", { onclick: toggle.onclick }, starts),
  ];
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
  const [box, reply] = [form.querySelector("textarea"), form.querySelector("label")?.querySelector("input")];
  if (!box || !(box.value.trim() || hasAttached())) return;
  void deliver(box.value, takeAttached(), reply?.checked ? reply.value : "");
  box.value = "";
}

/** What is refused comes back, words and files. @param {string} text @param {File[]} files @param {string} reply_to */
async function deliver(text, files, reply_to) {
  try {
    const typed = text.trim().replace(/^\/(?=[a-z-]+(\s|$))/i, "!");
    if (!(await refusalOf(await send(typed, { reply_to, files: await Promise.all(files.map(encoded)) })))) return;
    offer(text);
  } catch (error) {
    notify(wordsOf(error), offer(text) || !text ? null : { text, files: [], later: false });
  }
  attach(files);
}
