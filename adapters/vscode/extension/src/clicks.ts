/** VS Code forgets the arguments of a row's command while it redraws the tree, and a click in that time is lost. */
import { createHash } from "node:crypto";
import * as vscode from "vscode";

const MAX_KEPT = 5000;

export class Clicks implements vscode.Disposable {
  /** The one that was drawn last comes last. */
  private readonly registered = new Map<string, vscode.Disposable>();

  dispose(): void {
    vscode.Disposable.from(...this.registered.values()).dispose();
  }

  /** A command that does the same, and needs no arguments. */
  lasting({ title, command, arguments: values = [] }: vscode.Command): vscode.Command {
    const id = `patchbay.row.${createHash("sha256")
      .update(JSON.stringify([command, values]))
      .digest("hex")}`;
    const run = () => vscode.commands.executeCommand(command, ...(values as unknown[]));
    const registration = this.registered.get(id) ?? vscode.commands.registerCommand(id, run);
    this.registered.delete(id);
    this.registered.set(id, registration);
    for (const [oldest, each] of this.registered) {
      if (this.registered.size <= MAX_KEPT) break;
      this.registered.delete(oldest);
      each.dispose();
    }
    return { title, command: id };
  }
}
