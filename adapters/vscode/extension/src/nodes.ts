/** A card's rows as the items of a tree. */
import * as vscode from "vscode";
import { diffsIn, leadAndRest, oneLine } from "./cards";
import type { Action, Card, Row } from "./types";

const ICONS: Record<Exclude<Row["state"], "">, [icon: string, colour?: string]> = {
  idle: ["circle-outline"],
  working: ["sync~spin"],
  asking: ["bell-dot", "list.warningForeground"],
  done: ["pass", "testing.iconPassed"],
  failed: ["error", "list.errorForeground"],
  warning: ["warning", "list.warningForeground"],
};
const ACTION_ICONS = { default: "arrow-small-right", primary: "check", danger: "close" };
/** Characters that fit a row of a side bar at its usual width, where a longer label is cut off. */
const COLUMNS = 28;
const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

export class Node extends vscode.TreeItem {
  children: Node[] = [];
  /** The command whose rows follow the children. */
  more = "";
  actions: Action[] = [];
  /** Markdown. */
  about = "";
}

export function branch(title: string, command: string): Node {
  return Object.assign(new Node(title, Collapsed), { more: command });
}

export function note(text: string, icon?: string): Node {
  const node = new Node("");
  node.description = oneLine(text);
  node.tooltip = tooltip(text);
  node.iconPath = icon && new vscode.ThemeIcon(icon);
  return node;
}

export function cardNodes(card: Card): Node[] {
  const isWorthSaying = card.text && (!card.rows.length || card.text.startsWith("⚠️"));
  return [
    ...(isWorthSaying ? [note(card.text)] : []),
    ...rowNodes(card.rows),
    ...card.actions.map((each) => button(each)),
  ];
}

/** Ids that last from one drawing to the next keep what is unfolded. */
export function identify(nodes: Node[], parent: string): Node[] {
  const seen = new Map<string, number>();
  for (const node of nodes) {
    const name = node.more || (typeof node.label === "string" ? node.label : "");
    seen.set(name, (seen.get(name) ?? 0) + 1);
    // One that gains buttons becomes another, so that it unfolds.
    node.id = `${parent}/${name}#${seen.get(name) ?? 0}${node.collapsibleState === Expanded ? "!" : ""}`;
  }
  return nodes;
}

function rowNodes(rows: Row[]): Node[] {
  const count = diffsIn(rows).length;
  const all = count > 1 ? [link("All changes", "diff-multiple", "openChanges", rows)] : [];
  return [...all, ...rows.map(rowNode)];
}

function rowNode(row: Row): Node {
  const [lead, rest] = leadAndRest(row.text);
  const buttons = buttonsOf(row).map((action) => button(action, row.text));
  // Nothing is agreed to from a line that hides its end, or from a document that a tree would show as one line.
  const [label = "", ...lines] = buttons.length && row.state === "asking" ? wrap(lead) : [lead];
  const summary = buttons.length && row.rows.length ? wrap(rest).map((line) => blank("", line)) : [];
  const children = [...lines.map((line) => blank(line)), ...summary, ...buttons, ...rowNodes(row.rows)];
  const more = buttons.length ? "" : row.more;
  const node = new Node(label, buttons.length ? Expanded : children.length || more ? Collapsed : None);
  Object.assign(node, { children, more, about: row.text });
  (children[lines.length - 1] ?? node).description = summary.length ? "" : rest;
  node.tooltip = tooltip(row.text);
  if (lines.length) node.accessibilityInformation = { label: oneLine(row.text) };
  node.actions = [...new Map([...row.actions, ...row.menu].map((each) => [each.command, each])).values()];
  node.contextValue = node.actions.length ? "actions" : undefined;
  // A folded row shows that something inside it waits.
  const { state } = row.rows.find((each) => ["", "idle"].includes(row.state) && buttonsOf(each).length) ?? row;
  if (state) {
    const [icon, colour] = ICONS[state];
    node.iconPath = new vscode.ThemeIcon(icon, colour ? new vscode.ThemeColor(colour) : undefined);
  } else if (row.document) {
    const { before, read } = row.document;
    const kind = before === null ? "file" : !before ? "diff-added" : !read ? "diff-removed" : "diff-modified";
    node.iconPath = new vscode.ThemeIcon(kind);
  }
  if (row.document) node.command = command("openDocument", row.document);
  else if (row.session) node.command = command("showSession", row.session);
  else if (node.actions.length && node.collapsibleState === None) {
    node.command = command("act", { actions: node.actions, about: row.text });
  }
  return node;
}

/** What waits for the person shows its buttons beneath it, since an item's own cannot have labels. */
function buttonsOf({ state, session, menu, actions }: Row): Action[] {
  if (state !== "asking" && state !== "failed") return [];
  // With a button in chat too, the row is about one thing to do. Otherwise its menu may be about anything.
  if (actions.length) return menu.length ? menu : actions;
  return session ? [] : menu.filter(({ style }) => state === "asking" || style === "primary");
}

/** At a space if there is one. East Asian characters are twice as wide. */
function wrap(text: string): string[] {
  const most = /[\u2e80-\ud7a3\uff00-\uff60]/.test(text) ? COLUMNS / 2 : COLUMNS;
  return text.match(new RegExp(`.{1,${most}}(?:\\s|$)|.{1,${most}}`, "gsu")) ?? [];
}

function blank(label: string, description = ""): Node {
  return Object.assign(new Node(label), { description, iconPath: new vscode.ThemeIcon("blank") });
}

function button(action: Action, about = ""): Node {
  return link(action.label, ACTION_ICONS[action.style], "pressRow", action, about);
}

export function link(label: string, icon: string, name: string, ...values: unknown[]): Node {
  return Object.assign(new Node(label), { iconPath: new vscode.ThemeIcon(icon), command: command(name, ...values) });
}

function command(name: string, ...values: unknown[]): vscode.Command {
  return { title: "Open", command: `patchbay.${name}`, arguments: values };
}

function tooltip(text: string): vscode.MarkdownString {
  return new vscode.MarkdownString(text.replaceAll("![", "!\u200b["));
}
