/** Reading cards. The panel uses this too, so nothing here may import `vscode`. */
import MarkdownIt from "markdown-it";
import type { Attached, Card, Document, Row } from "./types";

/** No HTML and no images: an agent's text must not make the editor fetch anything. */
export const markdown = new MarkdownIt({ linkify: false }).disable("image");

export const PUT_BACK = "Edit and Resend";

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
