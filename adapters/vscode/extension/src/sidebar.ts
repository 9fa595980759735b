/** The gateway's views as trees. A manifest cannot grow at run time, so each service takes one of the spare panes. */
import { setTimeout as pause } from "node:timers/promises";
import * as vscode from "vscode";
import type { Actions } from "./actions";
import { Clicks } from "./clicks";
import type { Documents } from "./documents";
import { type Gateway, reason } from "./gateway";
import { branch, cardNodes, identify, link, type Node, note } from "./nodes";
import { coalesced, inBackground, setContext } from "./toasts";
import type { Card, Row, View } from "./types";

const OWN_PANES = ["inbox", "sessions", "projects", "builders", "schedules", "log"];
const SPARE_PANES = [1, 2, 3, 4, 5, 6].map((number) => `service${number}`);
/** The requests of `inbox`, and also failures, approvals and pull requests. */
const ALL_THAT_WAITS = "needs";
const GATHER_CHANGES = 150;

export function registerSidebar(gateway: Gateway, documents: Documents, actions: Actions): vscode.Disposable {
  const clicks = new Clicks();
  const pane = (id: string) => [id, new Pane(id, gateway, documents, actions, clicks)] as const;
  const panes = new Map([...OWN_PANES, ...SPARE_PANES].map(pane));
  const arrange = (views: View[]) => {
    const group = ({ title }: View) => title.split(":")[0] ?? title;
    const services = [...new Set(views.filter(({ title }) => !OWN_PANES.includes(title.toLowerCase())).map(group))];
    const own = views.map((view) => (view.command === "inbox" ? { ...view, command: ALL_THAT_WAITS } : view));
    for (const id of OWN_PANES) panes.get(id)?.show(own.filter(({ title }) => title.toLowerCase() === id));
    SPARE_PANES.forEach((id, index) => {
      const here = services.slice(index, index === SPARE_PANES.length - 1 ? undefined : index + 1);
      const shown = views.filter((view) => here.includes(group(view)));
      panes.get(id)?.show(shown, here.join(", "));
    });
  };
  return vscode.Disposable.from(
    clicks,
    ...panes.values(),
    gateway.onConnection((isUp) => (isUp ? inBackground(gateway.call<View[]>("/views").then(arrange)) : arrange([]))),
    gateway.onOverview((overview) => panes.get("inbox")?.count(overview?.requests.length ?? 0)),
  );
}

class Pane implements vscode.TreeDataProvider<Node>, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly tree: vscode.TreeView<Node>;
  private readonly listening: vscode.Disposable;
  /** By command. Only those that the gateway names are read again, and only once they are in sight. */
  private readonly cards = new Map<string, Promise<Card>>();
  private views: View[] = [];
  /** The commands that were asked for since the last redrawing, and those whose cards may have changed. */
  private readonly drawn = new Set<string>();
  private readonly stale = new Set<string>();

  constructor(
    private readonly id: string,
    private readonly gateway: Gateway,
    private readonly documents: Documents,
    private readonly actions: Actions,
    private readonly clicks: Clicks,
  ) {
    const reread = coalesced(() => this.reread());
    this.tree = vscode.window.createTreeView(`patchbay.${id}`, { treeDataProvider: this });
    this.listening = gateway.onChange((hasChanged) => {
      const all = [...this.cards.keys()];
      const isView = (command: string) => this.views.some((view) => view.command === command);
      const named = all.filter(hasChanged);
      if (!named.length) return;
      // What is unfolded beneath a view is part of it.
      for (const command of all) if (named.includes(command) || !isView(command)) this.stale.add(command);
      reread();
    });
  }

  dispose(): void {
    vscode.Disposable.from(this.tree, this.listening).dispose();
  }

  show(views: View[], title = ""): void {
    this.views = views;
    if (title) this.tree.title = title;
    this.cards.clear();
    setContext(`has.${this.id}`, views.length > 0);
    this.redraw();
  }

  count(value: number): void {
    this.tree.badge = value ? { value, tooltip: `${value} asking` } : undefined;
  }

  getTreeItem(node: Node): Node {
    if (node.command?.arguments) node.command = this.clicks.lasting(node.command);
    return node;
  }

  async getChildren(node?: Node): Promise<Node[]> {
    if (node) return identify([...node.children, ...(await this.nodesOf(node.more))], node.id ?? "");
    const [first] = this.views;
    if (first && this.views.length === 1 && !first.title.includes(":")) {
      return identify(await this.nodesOf(first.command), "");
    }
    const name = ({ title }: View) => title.replace(`${this.tree.title ?? ""}:`, "").trim();
    const branches = this.views.map((view) => branch(name(view), view.command));
    return identify(branches, "");
  }

  /** Before redrawing, and only if something differs: a row's menu does not open while the tree is redrawn. */
  private async reread(): Promise<void> {
    await pause(GATHER_CHANGES);
    const stale = [...this.stale];
    this.stale.clear();
    if ((await Promise.all(stale.map((command) => this.renew(command)))).includes(true)) this.redraw();
  }

  /** Whether what is drawn of it may differ now. */
  private async renew(command: string): Promise<boolean> {
    if (!this.tree.visible || !this.drawn.has(command)) return this.cards.delete(command) && this.drawn.has(command);
    const [before, now] = [this.cards.get(command), this.gateway.read(command)];
    const [old, fresh] = await Promise.allSettled([before, now]);
    if (this.cards.get(command) === before) this.cards.set(command, now);
    const areRead = old.status === "fulfilled" && fresh.status === "fulfilled";
    if (command === ALL_THAT_WAITS && areRead && hasMoved(old.value?.rows ?? [], fresh.value.rows))
      this.actions.noteRowsMoved();
    return JSON.stringify(old) !== JSON.stringify(fresh);
  }

  private redraw(): void {
    this.drawn.clear();
    this.changes.fire(undefined);
  }

  private async nodesOf(command: string): Promise<Node[]> {
    if (!command) return [];
    const reading = this.cards.get(command) ?? this.gateway.read(command);
    this.cards.set(command, reading);
    this.drawn.add(command);
    try {
      const card = await reading;
      this.documents.learn(card.rows);
      const first = command === "projects" && !card.rows.length ? [link("New Idea…", "add", "newIdea")] : [];
      return [...cardNodes(card), ...first];
    } catch (error) {
      return [note(reason(error), "warning")];
    }
  }
}

/** Whether a row that stays is in another place. Its text may have a clock in it, so its first button names it. */
function hasMoved(before: Row[], after: Row[]): boolean {
  const names = after.map(({ actions }) => actions[0]?.command);
  return before.some(({ actions: [first] }, index) => first && ![-1, index].includes(names.indexOf(first.command)));
}
