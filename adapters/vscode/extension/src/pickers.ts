/** Commands that start by asking the person: for a command, a session, or words to go with a selection. */
import * as vscode from "vscode";
import type { Actions } from "./actions";
import { oneLine } from "./cards";
import type { Gateway } from "./gateway";
import { linesOf, type Places } from "./places";

/** A panel takes the focus back just after the command palette closes, which would close the list too. */
const STAYS_OPEN = { ignoreFocusOut: true };

export class Pickers {
  constructor(
    private readonly gateway: Gateway,
    private readonly places: Places,
    private readonly actions: Actions,
  ) {}

  async command(): Promise<void> {
    const items = this.commands.map(({ name, usage, summary }) => ({ label: name, description: summary, usage }));
    const chosen = await vscode.window.showQuickPick(items, {
      title: "Patchbay",
      matchOnDescription: true,
      ...STAYS_OPEN,
    });
    if (!chosen) return;
    const words = chosen.usage && (await vscode.window.showInputBox({ title: `${chosen.label} ${chosen.usage}` }));
    if (words !== undefined) await this.actions.run(`${chosen.label} ${words}`, await this.places.conversation());
  }

  async session(): Promise<void> {
    const { rows } = await this.gateway.read("sessions tree");
    const items = rows.filter((row) => row.session).map(({ text, session }) => ({ label: oneLine(text), session }));
    const chosen = await vscode.window.showQuickPick([{ label: "The open folder's", session: "" }, ...items], {
      title: "Which session should @patchbay talk to?",
      ...STAYS_OPEN,
    });
    if (!chosen) return;
    const opened = chosen.session ? await this.places.open({ session: chosen.session }) : undefined;
    await this.places.choose(
      opened && { conversation: opened.conversation, title: chosen.label.split(" · ")[0] ?? "" },
    );
  }

  /** With several agents, the person chooses one. */
  async newSession(): Promise<void> {
    const conversation = await this.places.conversation();
    const { actions } = await this.gateway.read("sessions starts", conversation);
    if (actions[0] && actions.length === 1) await this.actions.press(actions[0], conversation);
    else await this.actions.choose(actions, "Which agent?", conversation);
  }

  async sessionActions(): Promise<void> {
    const { conversation, title } = await this.places.current();
    const { actions } = await this.gateway.read("sessions menu", conversation);
    await this.actions.choose(actions, title || "The open folder's session", conversation);
  }

  /** Without a title, the person picks among all that the gateway offers. */
  async selection(title?: string): Promise<void> {
    const editor = this.places.editor;
    if (!editor || editor.selection.isEmpty) throw new Error("Select some lines first.");
    const block = this.codeBlock(editor);
    const offered = this.commands
      .filter(({ selection }) => selection && (!title || selection === title))
      .map(({ name, selection, summary }) => ({ label: selection, description: summary, name }));
    if (!offered.length) throw new Error("Only an owner can do that. Ask one.");
    const chosen = title ? offered[0] : await vscode.window.showQuickPick(offered, { title: "With the selection" });
    if (!chosen) return;
    const words = await vscode.window.showInputBox({ title: chosen.label, prompt: chosen.description });
    if (words === undefined) return;
    await this.actions.run(`${chosen.name} ${words}\n${block}`, await this.places.conversation());
  }

  private get commands() {
    if (!this.gateway.overview) throw new Error(this.gateway.problem);
    return this.gateway.commands;
  }

  private codeBlock({ document, selection }: vscode.TextEditor): string {
    const text = document.getText(selection).replaceAll("\r\n", "\n").trimEnd();
    const fence = "`".repeat(Math.max(3, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
    const place = `${this.places.pathOf(document.uri)}:${linesOf(selection).join("-")}`;
    return `${fence}${document.languageId} ${place}\n${text}\n${fence}`;
  }
}
