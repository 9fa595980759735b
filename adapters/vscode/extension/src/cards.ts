/** Reading cards. The panel uses this too, so nothing here may import `vscode`. */
import MarkdownIt from "markdown-it";
import type { Attached, Card, Document, Row } from "./types";

/** No HTML and no images: an agent's text must not make the editor fetch anything. */
export const markdown = new MarkdownIt({ linkify: false }).disable("image");

export const PUT_BACK = "Edit and Resend";
/** A larger file is not even read. The gateway's own limit is usually far lower. */
export const MOST_MEGABYTES = 100;
export const tooLarge = `That file is over ${MOST_MEGABYTES} MB. Put it in the workspace, and name it.`;

export function plain(text: string): string {
  return markdown
    .parse(text, {})
    .flatMap((block) => (block.children ? [...block.children, { type: "softbreak", content: "" }] : [block]))
    .map((token) => (token.type.endsWith("break") ? "\n" : token.content))
    .join("")
    .trim();
}

export function oneLine(text: string): string {
  return plain(text).replace(/(?<!\s)\s*\n\s*/g, " · ");
}

/** A row's text up to its first dot, and the rest. A dot inside code does not count. */
export function leadAndRest(text: string): [string, string] {
  const dot = [...text.matchAll(/(`+).*?(?<!`)\1(?!`)|\\.| · /g)].find(([found]) => found === " · ");
  return dot ? [oneLine(text.slice(0, dot.index)), oneLine(text.slice(dot.index + 3))] : [oneLine(text), ""];
}

/** With its code blocks as lines of inline code, for where only that wraps. */
export function wrapping(text: string): string {
  const lines = text.split(/\r\n?|\n/);
  const asCode = (line: string) => {
    const ticks = "`".repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)) + 1);
    return `> ${ticks} ${line} ${ticks}  `;
  };
  for (const { type, level, map, content } of markdown.parse(text, {}).reverse()) {
    if (type !== "fence" || level || !map) continue;
    lines.splice(map[0], map[1] - map[0], "", ...content.replace(/\n$/, "").split("\n").map(asCode), "");
  }
  return lines.join("\n");
}

export function rowLines(rows: readonly Row[], depth = 0): string[] {
  return rows.flatMap((row) => [`${"  ".repeat(depth)}- ${row.text}`, ...rowLines(row.rows, depth + 1)]);
}

export function allRows(rows: readonly Row[]): Row[] {
  return rows.flatMap((row) => [row, ...allRows(row.rows)]);
}

export function diffsIn(rows: readonly Row[]): Document[] {
  return rows.flatMap((row) => (typeof row.document?.before === "string" ? [row.document] : []));
}

/** A long answer comes whole as a file, beside any that it links to. */
export function isWholeAnswer(card: Card, file: Attached): boolean {
  return card.kind === "answer" && file.name === "answer.md";
}

export function isLast(card: Card): boolean {
  return card.kind === "answer" || card.kind === "error" || card.kind === "notice";
}

export function isEmpty(card: Card): boolean {
  return !card.text && !card.rows.length && !card.files.length;
}

/** Whether a notification or a dialog can show all of it. */
export function isShort(card: Card): boolean {
  return card.text.length < 400 && !card.text.includes("```") && !card.rows.length && !card.files.length && !card.shell;
}

/** A request's footer tells how to answer by typing, which buttons make needless. */
export function footerOf(card: Card): string {
  return card.kind === "request" ? "" : card.footer;
}
