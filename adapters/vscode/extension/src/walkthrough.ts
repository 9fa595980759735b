/** The walkthrough, whose steps tick when their context key turns true. */
import * as vscode from "vscode";

type Step = "hasConnected" | "hasLoggedIn" | "hasPrompted" | "hasHandedOff" | "hasReviewed";
const done = new Set<Step>();

export function tick(step: Step): void {
  done.add(step);
  void vscode.commands.executeCommand("setContext", `patchbay.${step}`, true);
}

/** VS Code loads walkthroughs on first use, too late to open ours. Naming a step that does not exist is such a use. */
export function loadWalkthroughs(): void {
  vscode.commands.executeCommand("welcome.markStepIncomplete", "patchbay.none").then(undefined, () => undefined);
}

export async function openWalkthrough(id: string): Promise<void> {
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", id);
  // What was done before it was loaded counts only if the key changes again.
  for (const step of done) {
    await vscode.commands.executeCommand("setContext", `patchbay.${step}`, false);
    tick(step);
  }
}
