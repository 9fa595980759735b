/** Asking which folder the agent works in. */
import * as vscode from "vscode";

const TITLE = "Which folder should the agent work in?";

/** `isHere` is false for an agent with a disk of its own. */
export async function askForFolder(current: string, isHere: boolean): Promise<string | undefined> {
  if (!isHere) {
    const prompt = "Give its path on the machine where the agent runs.";
    const typed = await vscode.window.showInputBox({ title: TITLE, prompt, value: current, ignoreFocusOut: true });
    return typed?.trim() ? typed : undefined;
  }
  const open = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
  const items = [
    ...open.map(({ name, uri }) => ({ label: `$(folder) ${name}`, description: uri.fsPath, path: uri.fsPath })),
    { label: "Another folder…", path: "" },
  ];
  const placeHolder = "One repository, or a folder that holds several";
  const chosen = await vscode.window.showQuickPick(items, { title: TITLE, placeHolder, ignoreFocusOut: true });
  if (chosen?.path !== "") return chosen?.path;
  return (await vscode.window.showOpenDialog({ title: TITLE, canSelectFiles: false, canSelectFolders: true }))?.[0]
    ?.fsPath;
}
