/** Pressing a card's buttons, and showing what comes of a command outside the chat. */
import * as vscode from "vscode";
import { isEmpty, isShort, oneLine, plain, PUT_BACK } from "./cards";
import type { Exchanges } from "./exchange";
import { EDITOR, type Gateway } from "./gateway";
import { inBackground, toastText } from "./toasts";
import type { Action, Card, Message, NewMessage, OpenRequest } from "./types";

const MAX_BUTTONS = 3;
const ANSWERS = /^(allow|deny|answer) ([0-9a-f]{20})/;
/** For how long after a request has gone a click may still be meant for it. */
const AIM_LASTS = 2000;

export class Actions {
  private requests: readonly OpenRequest[] = [];
  private shiftedAt = 0;

  constructor(
    gateway: Gateway,
    private readonly exchanges: Exchanges,
    private readonly memory: vscode.Memento,
  ) {
    gateway.onOverview((overview) => {
      const open = overview?.requests ?? [];
      const stays = ({ id, text }: OpenRequest) => open.some((each) => each.id === id && each.text === text);
      if (!this.requests.every(stays)) this.shiftedAt = Date.now();
      this.requests = open;
    });
  }

  async press(action: Action, conversation = EDITOR, about = ""): Promise<void> {
    if (await this.isMeant(action)) await this.perform(action, conversation, about);
  }

  /** The whole command, once the person has added what it asks for and agreed to what it destroys. */
  async prepare(action: Action, about = ""): Promise<string | undefined> {
    if (action.asks) {
      const text = await vscode.window.showInputBox({ title: action.asks, ignoreFocusOut: true });
      return text?.trim() ? `${action.command} ${text}` : undefined;
    }
    return action.style !== "danger" || (await this.confirm(action, about)) ? action.command : undefined;
  }

  async choose(actions: readonly Action[], title: string, conversation = EDITOR): Promise<void> {
    const items = actions.map((action) => ({ label: action.label, action }));
    const chosen = await vscode.window.showQuickPick(items, { title, ignoreFocusOut: true });
    if (chosen) await this.perform(chosen.action, conversation, title);
  }

  /** Gives the last response, or the first status of the turn that it started. */
  run(
    command: string,
    conversation = EDITOR,
    extra: Partial<NewMessage> = {},
    tell = (last: Message) => this.tell(last),
  ): Promise<Message> {
    return new Promise((resolve, reject) => {
      const options = { location: vscode.ProgressLocation.Window, title: "Patchbay" };
      const ending = vscode.window.withProgress(options, (progress) =>
        this.exchanges.run(conversation, { ...extra, text: `!${command}` }, (message, isOurs) => {
          const { card } = message;
          if (!isOurs || !card.live) return;
          if (card.kind === "request") return inBackground(this.ask(card, conversation));
          progress.report({ message: toastText(card.text).split("\n")[0] });
          if (card.actions.length) resolve(message);
        }),
      );
      ending.then((message) => {
        resolve(message);
        // The request goes from sight, which says enough.
        if (message.card.kind === "error" || !ANSWERS.test(command)) inBackground(tell(message));
      }, reject);
    });
  }

  /** A notification, with the way to all of it if it does not fit. */
  async tell({ card, conversation, session }: Message, { unasked = false } = {}): Promise<void> {
    if (isEmpty(card)) return;
    const fits = isShort(card) && card.actions.length <= MAX_BUTTONS;
    if (!fits && !unasked && card.kind === "notice") return showConversation(conversation);
    const text = toastText(card.text || (card.rows[0]?.text ?? "")).slice(0, 400);
    const buttons = fits ? card.actions.map((action) => ({ title: action.label, action })) : [];
    const opens = !fits || card.kind === "answer" || card.draft;
    const open = opens ? [{ title: card.draft ? PUT_BACK : "Open", action: undefined }] : [];
    const show = card.kind === "error" ? vscode.window.showErrorMessage : vscode.window.showInformationMessage;
    const chosen = await show<{ title: string; action?: Action }>(text, ...buttons, ...open);
    if (!chosen) return;
    if (chosen.action) await this.press(chosen.action, conversation);
    else if (card.draft) await vscode.commands.executeCommand("patchbay.putBack", conversation, card.draft.text);
    else if (session && card.kind === "answer") await vscode.commands.executeCommand("patchbay.showSession", session);
    else await showConversation(conversation);
  }

  private async perform(action: Action, conversation: string, about: string): Promise<void> {
    const command = await this.prepare(action, about);
    if (command) await this.run(command, conversation, { pressed: true });
  }

  /** In the Inbox, the notifications and the chat, the next request takes the place of one that has gone. */
  private async isMeant({ command, label, asks, style }: Action): Promise<boolean> {
    const request = this.requests.find(({ id }) => id === ANSWERS.exec(command)?.[2]);
    if (!request || asks || style === "danger" || Date.now() - this.shiftedAt > AIM_LASTS) return true;
    const options = { modal: true, detail: plain(request.text) };
    return Boolean(await vscode.window.showWarningMessage("This request has just moved here.", options, label));
  }

  /** Left unanswered, the request stays in the Inbox. */
  private async ask(card: Card, conversation: string): Promise<void> {
    if (!isShort(card)) return showConversation(conversation);
    if (card.actions.some((action) => action.asks)) {
      return this.choose(card.actions, oneLine(card.text.split("\n\n1. ")[0] ?? ""), conversation);
    }
    const buttons = card.actions.map((action, index) => ({
      title: action.label,
      action,
      isCloseAffordance: index === card.actions.length - 1,
    }));
    const chosen = await vscode.window.showWarningMessage(toastText(card.text), { modal: true }, ...buttons);
    if (chosen) await this.run(chosen.action.command, conversation, { pressed: true });
  }

  private async confirm(action: Action, about: string): Promise<boolean> {
    const trusted = this.memory.get<string[]>("unconfirmed", []);
    const kind = `${action.command.split(" ")[0] ?? ""} ${action.label}`;
    if (trusted.includes(kind)) return true;
    const always = `${action.label}, and Don't Ask Again`;
    const options = { modal: true, detail: plain(about) };
    const chosen = await vscode.window.showWarningMessage(toastText(`${action.label}?`), options, action.label, always);
    if (chosen === always) await this.memory.update("unconfirmed", [...trusted, kind].slice(-100));
    return chosen !== undefined;
  }
}

async function showConversation(conversation: string): Promise<void> {
  await vscode.commands.executeCommand("patchbay.showConversation", conversation);
}

/** The line is typed into a terminal, and the person presses Enter. */
export function offerShell(line: string): void {
  const terminal = vscode.window.createTerminal("Patchbay");
  terminal.show();
  terminal.sendText(line.replace(/\p{Cc}+/gu, " "), false);
}
