/** Session panels: a conversation's transcript, with a compose box. */
import * as vscode from "vscode";
import { type Actions, offerShell } from "./actions";
import { plain } from "./cards";
import type { Documents } from "./documents";
import { EDITOR, type Gateway, reason } from "./gateway";
import type { Places } from "./places";
import { coalesced, inBackground } from "./toasts";
import type { FromPanel, ToPanel, Transcript } from "./types";
import { tick } from "./walkthrough";

export const PANEL = "patchbay.session";

export class Panels implements vscode.WebviewPanelSerializer<{ conversation?: string } | undefined> {
  private readonly panels = new Map<string, vscode.WebviewPanel>();
  /** By conversation: words for the box of a panel whose page is still loading. */
  private readonly unsent = new Map<string, string>();

  constructor(
    private readonly gateway: Gateway,
    private readonly places: Places,
    private readonly actions: Actions,
    private readonly documents: Documents,
    private readonly home: vscode.Uri,
  ) {}

  isVisible(conversation: string): boolean {
    return this.panels.get(conversation)?.visible ?? false;
  }

  show(conversation: string): void {
    const known = this.panels.get(conversation);
    if (known) known.reveal();
    else this.adopt(vscode.window.createWebviewPanel(PANEL, "Patchbay", vscode.ViewColumn.Active), conversation);
  }

  /** Adds the words to those in the conversation's box. */
  putBack(conversation: string, unsent: string): void {
    if (this.isVisible(conversation)) this.post(conversation, { unsent });
    else this.unsent.set(conversation, unsent);
    this.show(conversation);
  }

  /** Fills the box only if it is empty. Otherwise the card's button is the way. */
  offer(conversation: string, offered: string): void {
    this.post(conversation, { offered });
  }

  deserializeWebviewPanel(panel: vscode.WebviewPanel, state?: { conversation?: string }): Promise<void> {
    if (state?.conversation) this.adopt(panel, state.conversation);
    else panel.dispose();
    return Promise.resolve();
  }

  private post(conversation: string, message: ToPanel): void {
    void this.panels.get(conversation)?.webview.postMessage(message);
  }

  private adopt(panel: vscode.WebviewPanel, conversation: string): void {
    const { gateway } = this;
    const isOpen = () => this.panels.get(conversation) === panel;
    const post = (message: ToPanel) => isOpen() && this.post(conversation, message);
    const look = () => {
      if (panel.active && conversation !== EDITOR) this.places.lookAt({ conversation, title: panel.title });
      else if (!panel.visible) this.places.lookAway(conversation);
    };
    const draw = coalesced(async () => {
      if (!isOpen() || !panel.visible) return;
      if (!gateway.overview) return void post({ problem: `${plain(gateway.problem)} Reconnecting…` });
      try {
        const transcript = await gateway.call<Transcript>(`/conversations/${conversation}/transcript`);
        if (isOpen()) panel.title = transcript.title.slice(0, 30) || "Patchbay";
        if (isOpen()) look();
        post({ transcript });
      } catch (error) {
        post({ problem: plain(reason(error)) });
      }
    });
    const listening = vscode.Disposable.from(
      gateway.onMessage((message) => message.conversation === conversation && draw()),
      gateway.onChange((hasChanged) => hasChanged("sessions") && draw()),
      gateway.onConnection(draw),
      panel.onDidChangeViewState(look),
      panel.webview.onDidReceiveMessage((message: FromPanel) => {
        if (message.kind === "ready") draw();
        inBackground(this.obey(message, conversation, post));
      }),
    );
    this.panels.set(conversation, panel);
    look();
    panel.onDidDispose(() => {
      this.places.lookAway(conversation);
      listening.dispose();
      this.panels.delete(conversation);
    });
    panel.iconPath = vscode.Uri.joinPath(this.home, "media", "patchbay.svg");
    panel.webview.options = { enableScripts: true, localResourceRoots: [this.home] };
    panel.webview.html = this.page(panel.webview, conversation);
  }

  private async obey(message: FromPanel, conversation: string, post: (message: ToPanel) => unknown): Promise<void> {
    if (message.kind === "ready") {
      const unsent = this.unsent.get(conversation);
      if (this.unsent.delete(conversation) && unsent) post({ unsent });
    } else if (message.kind === "send") {
      try {
        await this.gateway.send(conversation, {
          ...(await this.places.message(message.text)),
          reply_to: message.replyTo,
        });
        tick("hasPrompted");
      } catch (error) {
        post({ unsent: message.text });
        throw error;
      }
    } else if (message.kind === "press") {
      const command = await this.actions.prepare(message.action);
      if (command) await this.gateway.send(conversation, { text: `!${command}`, pressed: true });
    } else if (message.kind === "document") await this.documents.open(message.document, conversation);
    else if (message.kind === "changes") await this.documents.openChanges(message.rows, conversation);
    else if (message.kind === "file") await this.documents.openFile(message.file);
    else offerShell(message.line);
  }

  private page(webview: vscode.Webview, conversation: string): string {
    const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(this.home, name)).toString();
    const policy = `default-src 'none'; img-src data:; style-src ${webview.cspSource}; script-src ${webview.cspSource}`;
    return `<!doctype html>
      <html lang="en">
      <meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="${policy}">
      <link rel="stylesheet" href="${asset("panel.css")}">
      <body data-conversation="${encodeURIComponent(conversation)}">
        <header></header>
        <main role="log"></main>
        <label hidden><input type="checkbox"><span></span></label>
        <form>
          <textarea rows="2" aria-label="Prompt" placeholder="A prompt, or /help. Enter sends it."></textarea>
          <button class="primary">Send</button>
        </form>
        <script src="${asset("panel.js")}"></script>
      </body>
      </html>`;
  }
}
