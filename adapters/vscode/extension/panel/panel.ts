/** The page inside a session panel. */
import { steadily } from "../../../../gateway/web/dashboard/page/steady.js";
import { allRows, diffsIn, footerOf, isWholeAnswer, markdown, PUT_BACK } from "../src/cards";
import type { Action, Attached, FromPanel, Row, ToPanel, Transcript } from "../src/types";
import { takeFiles } from "./files";

type State = { conversation?: string; draft: string };
declare function acquireVsCodeApi(): {
  postMessage(message: FromPanel): void;
  getState(): State | undefined;
  setState(state: State): void;
};

const editor = acquireVsCodeApi();
const [header, log, form, box] = [find("header"), find("main"), find("form"), find("textarea")];
const [reply, isReply] = [find("label"), find("input")];
const [attached, chooser] = [find("aside"), find("input", "[type=file]")];
const menu = button("Actions…", { kind: "menu" });
let replyTo = "";
/** By each entry's JSON, so that what has not changed keeps its selection and focus. */
let drawn = new Map<string, HTMLElement>();

function find<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, which = ""): HTMLElementTagNameMap[Tag] {
  const found = document.querySelector<HTMLElementTagNameMap[Tag]>(tag + which);
  if (!found) throw new Error(`The page has no ${tag}.`);
  return found;
}

function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function rendered(tag: string, text: string): HTMLElement {
  const innerHTML = tag === "div" ? markdown.render(text) : markdown.renderInline(text);
  return Object.assign(element(tag, ""), { innerHTML });
}

function button(label: string, message: FromPanel, style = ""): HTMLElement {
  return Object.assign(element("button", style, label), { onclick: () => editor.postMessage(message) });
}

function press(action: Action): HTMLElement {
  return button(action.label, { kind: "press", action }, action.style);
}

function list(rows: Row[]): HTMLElement[] {
  const item = (row: Row) => {
    const { text, document, actions, menu, rows } = row;
    const others = menu.length && !actions.length ? [button("Actions…", { kind: "menu", row })] : [];
    const open = document ? [button("Open", { kind: "document", document })] : [];
    return element("li", "", rendered("span", text), ...open, ...actions.map(press), ...others, ...list(rows));
  };
  return rows.length ? [element("ul", "", ...rows.map(item))] : [];
}

function pictures(files: Attached[]): HTMLElement[] {
  return files
    .filter(({ mime }) => /^image\/(png|jpeg|gif|webp|svg\+xml)$/.test(mime))
    .map(({ name, mime, content }) => {
      const src = `data:${mime};base64,${content.replaceAll("-", "+").replaceAll("_", "/")}`;
      return Object.assign(element("img", ""), { src, alt: name });
    });
}

function article({ author, card }: Transcript["entries"][number]): HTMLElement {
  if (author) return element("article", "prompt", element("strong", "", author), element("p", "", card.text));
  const rows = allRows(card.rows);
  const { draft } = card;
  const buttons = [
    ...(draft ? [Object.assign(element("button", "", PUT_BACK), { onclick: () => putBack(draft.text) })] : []),
    ...card.actions.map(press),
    ...(diffsIn(rows).length > 1 ? [button("Open Changes", { kind: "changes", rows })] : []),
    ...card.files.map((file) => button(isWholeAnswer(card, file) ? "Show all" : file.name, { kind: "file", file })),
    ...(card.shell ? [button("Put in Terminal", { kind: "shell", line: card.shell })] : []),
  ];
  const parts = [
    rendered("div", card.text),
    ...list(card.rows),
    ...pictures(card.files),
    rendered("small", footerOf(card)),
  ];
  const nav = element("nav", "", ...buttons);
  if (card.kind === "request" && card.live) nav.dataset.answers = card.actions.map(({ command }) => command).join();
  return element("article", `${card.kind} ${card.live ? "live" : ""}`, ...parts, nav);
}

function draw({ title, folder, elsewhere, entries }: Transcript): void {
  const wasAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  const name = folder.split("/").at(-1);
  const where = [name !== title && name, elsewhere.length && `also in ${elsewhere.join(" and ")}`].filter(Boolean);
  header.replaceChildren(element("strong", "", title || "Patchbay"), element("small", "", where.join(" · ")), menu);
  if (!box.value || !drawn.size) aim(entries.at(-1));
  const keyed = entries.map((entry) => [JSON.stringify(entry), entry] as const);
  drawn = new Map(keyed.map(([key, entry]) => [key, drawn.get(key) ?? article(entry)]));
  const wanted = [...drawn.values()];
  for (const child of [...log.children]) if (!wanted.includes(child as HTMLElement)) child.remove();
  wanted.forEach((each, index) => log.children[index] === each || log.insertBefore(each, log.children[index] ?? null));
  if (wasAtEnd) log.scrollTop = log.scrollHeight;
}

/** What is written under a builder's message is for that builder. Nothing changes that while it is being written. */
function aim(last: Transcript["entries"][number] | undefined): void {
  if ((last?.reply_to ?? "") === replyTo) return;
  replyTo = last?.reply_to ?? "";
  reply.hidden = !replyTo;
  isReply.checked = true;
  reply.lastElementChild?.replaceChildren(`Reply to ${last?.speaker ?? ""}`);
}

function setDraft(draft: string): void {
  if (box.value !== draft) box.value = draft;
  editor.setState({ conversation: document.body.dataset.conversation, draft });
}

function putBack(words: string): void {
  if (!box.value.includes(words)) setDraft([words, box.value].filter(Boolean).join("\n"));
  box.focus();
}

box.oninput = () => setDraft(box.value);
box.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  send();
};
form.onsubmit = (event) => event.preventDefault();
find("button", "#send").onclick = send;
find("button", "#attach").onclick = () => chooser.click();
takeFiles(chooser, (message) => editor.postMessage(message));

function chip(name: string, index: number): HTMLElement {
  return Object.assign(button(`${name} ×`, { kind: "detach", index }), { ariaLabel: `Remove ${name}` });
}

function send(): void {
  if (!box.value.trim() && !attached.children.length) return;
  editor.postMessage({ kind: "send", text: box.value, replyTo: isReply.checked ? replyTo : "" });
  setDraft("");
}

window.addEventListener("message", ({ data }: MessageEvent<ToPanel>) => {
  if ("transcript" in data) steadily(() => draw(data.transcript));
  else if ("problem" in data) header.replaceChildren(element("span", "problem", data.problem));
  else if ("attached" in data) attached.replaceChildren(...data.attached.map(chip));
  else if ("unsent" in data) putBack(data.unsent);
  else if (!box.value) setDraft(data.offered);
});
setDraft(editor.getState()?.draft ?? "");
editor.postMessage({ kind: "ready" });
