/** VS Code calls a participant only when some model is chosen. Without Copilot there is none, so this is one. */
import * as vscode from "vscode";

// The picker lists only models that can call tools and are selectable. The typings lack the latter.
// Images can be attached only for one that takes them.
const MODEL: vscode.LanguageModelChatInformation & { isUserSelectable: boolean } = {
  id: "patchbay",
  name: "Patchbay",
  family: "patchbay",
  version: "1",
  maxInputTokens: 100_000,
  maxOutputTokens: 100_000,
  capabilities: { toolCalling: true, imageInput: true },
  isUserSelectable: true,
};

export function registerModel(): vscode.Disposable {
  const provider = vscode.lm.registerLanguageModelChatProvider("patchbay", {
    provideLanguageModelChatInformation: () => [MODEL],
    provideLanguageModelChatResponse: (_model, _messages, _options, progress) => {
      progress.report(new vscode.LanguageModelTextPart("Start your message with `@patchbay` to reach your agent."));
      return Promise.resolve();
    },
    provideTokenCount: () => Promise.resolve(0),
  });
  void vscode.lm.selectChatModels({ vendor: "patchbay" }); // providers are only asked once someone looks
  return provider;
}

export async function openChat(): Promise<void> {
  await vscode.commands.executeCommand("workbench.action.chat.open", { query: "@patchbay ", isPartialQuery: true });
}
