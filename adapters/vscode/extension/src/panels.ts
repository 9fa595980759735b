/** Session panels: a conversation's transcript, with a compose box. */
import * as vscode from "vscode";
import { type Actions, offerShell } from "./actions";
import { oneLine, plain } from "./cards";
import type { Documents } from "./documents";
import type { Exchanges } from "./exchange";
import { EDITOR, type Gateway, reason } from "./gateway";
import type { Places } from "./places";
import { coalesced, inBackground } from "./toasts";
import type { Action, Attached, FromPanel, Row, ToPanel, Transcript } from "./types";
import { tick } from "./walkthrough";

export const PANEL = "patchbay.session";

export class Panels implements vscode.WebviewPanelSerializer<{ conversation?: string } | undefined> {
  private readonly panels = new Map<string, vscode.WebviewPanel>();
  /** By conversation: words for the box of a panel whose page is still loading. */
  private readonly unsent = new Map<string, string>();
  /** By conversation: the files that go with the next message. */
  private readonly attached = new Map<string, Attached[]>();

  constructor(
    private readonly gateway: Gateway,
    private readonly exchanges: Exchanges,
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

  /** Its spec, its plan and their approval all come in the side bar's own panel. */
  async newIdea(): Promise<void> {
    const asks = "What is your idea? An agent drafts its spec.";
    const message = await this.actions.prepare({ label: "New Idea", command: "idea", style: "default", asks });
    if (!message) return;
    this.show(EDITOR);
    await this.exchanges.send(EDITOR, message);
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
      this.attached.delete(conversation);
    });
    panel.iconPath = vscode.Uri.joinPath(this.home, "media", "patchbay.svg");
    panel.webview.options = { enableScripts: true, localResourceRoots: [this.home] };
    panel.webview.html = this.page(panel.webview, conversation);
  }

  private async obey(message: FromPanel, conversation: string, post: (message: ToPanel) => unknown): Promise<void> {
    const files = this.attached.get(conversation) ?? [];
    if (message.kind === "ready") {
      const unsent = this.unsent.get(conversation);
      if (this.unsent.delete(conversation) && unsent) post({ unsent });
      this.hold(conversation, files);
    } else if (message.kind === "send") {
      this.hold(conversation, []);
      try {
        const written = await this.places.message(message.text);
        await this.exchanges.send(conversation, { ...written, files, reply_to: message.replyTo });
        tick("hasPrompted");
      } catch (error) {
        post({ unsent: message.text });
        this.hold(conversation, [...files, ...(this.attached.get(conversation) ?? [])]);
        throw error;
      }
    } else if (message.kind === "attach") this.hold(conversation, [...files, message.file]);
    else if (message.kind === "detach")
      this.hold(
        conversation,
        files.filter((_, index) => index !== message.index),
      );
    else if (message.kind === "problem") throw new Error(message.text);
    else if (message.kind === "press") await this.press(message.action, conversation);
    else if (message.kind === "menu") await this.offerMenu(conversation, message.row);
    else if (message.kind === "document") await this.documents.open(message.document, conversation);
    else if (message.kind === "changes") await this.documents.openChanges(message.rows, conversation);
    else if (message.kind === "file") await this.documents.openFile(message.file);
    else offerShell(message.line);
  }

  private hold(conversation: string, files: Attached[]): void {
    this.attached.set(conversation, files);
    this.post(conversation, { attached: files.map(({ name }) => name) });
  }

  /** A row's, or else the session's. */
  private async offerMenu(conversation: string, row: Row | undefined): Promise<void> {
    const offered = row?.menu ?? (await this.gateway.read("sessions menu", conversation)).actions;
    const chosen = await this.actions.pick(offered, row ? oneLine(row.text) : "This session");
    if (chosen) await this.press(chosen, conversation, row?.text);
  }

  /** What comes of it, a question too, is shown in the panel. */
  private async press(action: Action, conversation: string, about = ""): Promise<void> {
    const message = await this.actions.prepare(action, about);
    if (message) await this.exchanges.send(conversation, message);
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
        <aside aria-label="Attached"></aside>
        <form>
          <input type="file" multiple hidden>
          <textarea rows="2" aria-label="Prompt" placeholder="A prompt, or /help. Enter sends it."></textarea>
          <button id="attach" type="button" title="Attach files. You can also paste them.">Attach…</button>
          <button id="send" class="primary">Send</button>
        </form>
        <script src="${asset("panel.js")}"></script>
      </body>
      </html>`;
  }
}
