import * as vscode from "vscode";
import { Actions, offerShell } from "./actions";
import { registerNotifications, registerPresence, registerStatusBar } from "./attention";
import { oneLine } from "./cards";
import { registerChat } from "./chat";
import { Documents, SCHEME } from "./documents";
import { Exchanges } from "./exchange";
import { exportedApi, type PatchbayApi } from "./exported";
import { Gateway } from "./gateway";
import { openChat, registerModel } from "./model";
import type { Node } from "./nodes";
import { PANEL, Panels } from "./panels";
import { Pickers } from "./pickers";
import { Places } from "./places";
import { registerReturns } from "./returned";
import { Review } from "./review";
import { registerSetUp } from "./setup";
import { registerSidebar } from "./sidebar";
import { showError } from "./toasts";
import type { Action } from "./types";
import { tick } from "./walkthrough";

export function activate(context: vscode.ExtensionContext): PatchbayApi {
  const { secrets, globalState, workspaceState, extensionUri } = context;
  const log = vscode.window.createOutputChannel("Patchbay", { log: true });
  const gateway = new Gateway(secrets, log);
  const exchanges = new Exchanges(gateway);
  const actions = new Actions(gateway, exchanges, globalState);
  const documents = new Documents(gateway, actions, workspaceState);
  const places = new Places(gateway, documents, workspaceState);
  const review = new Review(gateway, documents, actions, workspaceState);
  const panels = new Panels(gateway, exchanges, places, actions, documents, extensionUri);
  const pickers = new Pickers(gateway, places, actions);
  const setUp = registerSetUp(context, gateway, log);

  const commands: Record<string, (...values: never[]) => unknown> = {
    ...setUp.commands,
    showOutput: () => log.show(),
    refresh: () => gateway.refresh(),
    openChat,
    openSession: async () => panels.show(await places.conversation()),
    showSession: async (session: string) => panels.show((await places.open({ session })).conversation),
    showConversation: panels.show.bind(panels),
    putBack: panels.putBack.bind(panels),
    chooseSession: () => pickers.session(),
    newSession: () => pickers.newSession(),
    sessionActions: () => pickers.sessionActions(),
    newIdea: () => panels.newIdea(),
    handoff: async () => {
      const { card } = await actions.run("handoff", await places.conversation());
      if (card.kind !== "error") tick("hasHandedOff");
    },
    run: () => pickers.command(),
    ask: openChat,
    sendToBuilder: () => pickers.selection("Send to Builder"),
    newProject: () => pickers.selection("New Project"),
    withSelection: () => pickers.selection(),
    press: actions.press.bind(actions),
    pressRow: actions.pressRow.bind(actions),
    pressIn: async (action: Action, session: string) =>
      actions.press(action, (await places.open({ session })).conversation),
    // VS Code has no row to give while it redraws the tree.
    act: (node?: Pick<Node, "actions" | "about">) =>
      node
        ? actions.choose(node.actions, oneLine(node.about))
        : vscode.window.setStatusBarMessage("The list was being redrawn. Press it again.", 5000),
    offerShell,
    openDocument: documents.open.bind(documents),
    openChanges: documents.openChanges.bind(documents),
    openFile: documents.openFile.bind(documents),
    addComment: review.add.bind(review),
    deleteComment: review.delete.bind(review),
    sendReview: () => review.send(),
    discardReview: () => review.discard(),
  };

  context.subscriptions.push(
    log,
    gateway,
    places,
    review,
    ...Object.entries(commands).map(([name, run]) => registerCommand(name, run)),
    vscode.workspace.registerFileSystemProvider(SCHEME, documents, { isCaseSensitive: true }),
    vscode.window.registerWebviewPanelSerializer(PANEL, panels),
    registerModel(),
    registerChat(gateway, exchanges, places),
    registerSidebar(gateway, documents, actions),
    registerStatusBar(gateway),
    registerNotifications(gateway, exchanges, actions, panels),
    registerReturns(gateway, exchanges, actions, panels, review),
    registerPresence(gateway),
    setUp,
  );
  gateway.connect();
  return exportedApi(gateway, exchanges, places);
}

function registerCommand(name: string, run: (...values: never[]) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`patchbay.${name}`, async (...values: unknown[]) => {
    try {
      // A chat button's missing arguments arrive as null.
      await run(...(values.map((value) => value ?? undefined) as never[]));
    } catch (error) {
      void showError(error);
    }
  });
}
