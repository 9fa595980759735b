/** Pressing a card's buttons, and showing what comes of a command outside the chat. */
import * as vscode from "vscode";
import { isEmpty, isShort, oneLine, plain, PUT_BACK } from "./cards";
import type { Exchanges } from "./exchange";
import { EDITOR, type Gateway } from "./gateway";
import { inBackground, toastText } from "./toasts";
import type { Action, Card, Message, NewMessage, OpenRequest } from "./types";

const MAX_BUTTONS = 3;
const ANSWERS = /^(allow|deny|answer) ([0-9a-f]{20})/;
/** For how long after a button has gone or moved a click may still be meant for it. */
const AIM_LASTS = 2000;

export class Actions {
  private requests: readonly OpenRequest[] = [];
  private requestWentAt = 0;
  private rowsMovedAt = 0;

  constructor(
    gateway: Gateway,
    private readonly exchanges: Exchanges,
    private readonly memory: vscode.Memento,
  ) {
    gateway.onOverview((overview) => {
      const open = overview?.requests ?? [];
      const stays = ({ id, text }: OpenRequest) => open.some((each) => each.id === id && each.text === text);
      if (!this.requests.every(stays)) this.requestWentAt = Date.now();
      this.requests = open;
    });
  }

  /** So the next press on a row may be meant for another. */
  noteRowsMoved(): void {
    this.rowsMovedAt = Date.now();
  }

  async press(action: Action, conversation = EDITOR, about = ""): Promise<void> {
    if (await this.isMeant(action, about, this.requestWentAt)) await this.perform(action, conversation, about);
  }

  async pressRow(action: Action, about: string): Promise<void> {
    const shiftedAt = Math.max(this.requestWentAt, this.rowsMovedAt);
    if (await this.isMeant(action, about, shiftedAt)) await this.perform(action, EDITOR, about);
  }

  /** The message for a button, once the person has added what it asks for. Only the gateway asks whether it is meant. */
  async prepare(action: Action, about = ""): Promise<Partial<NewMessage> | undefined> {
    const { label, command, asks } = action;
    const words = asks && (await vscode.window.showInputBox({ title: asks, ignoreFocusOut: true }));
    if (asks && !words?.trim()) return undefined;
    const question = isDangerous(action)
      ? Array.from(`${label}? ${oneLine(about)}`)
          .slice(0, 300)
          .join("")
      : "";
    return { text: asks ? `!${command} ${words ?? ""}` : `!${command}`, pressed: true, question };
  }

  async pick(actions: readonly Action[], title: string): Promise<Action | undefined> {
    const items = actions.map((action) => ({ label: action.label, action }));
    return (await vscode.window.showQuickPick(items, { title, ignoreFocusOut: true }))?.action;
  }

  async choose(actions: readonly Action[], title: string, conversation = EDITOR): Promise<void> {
    const chosen = await this.pick(actions, title);
    if (chosen) await this.perform(chosen, conversation, title);
  }

  /** Gives the last response, or the first status of the turn that it started. */
  run(command: string, conversation = EDITOR, tell = (last: Message) => this.tell(last)): Promise<Message> {
    return this.follow({ text: `!${command}` }, conversation, tell);
  }

  /** A notification, with the way to all of it if it does not fit. */
  async tell({ card, conversation, session }: Message, { unasked = false } = {}): Promise<void> {
    if (isEmpty(card)) return;
    const fits = isShort(card) && card.actions.length <= MAX_BUTTONS;
    if (!fits && !unasked && card.kind === "notice") return showConversation(conversation);
    const lead = card.draft ? card.text : card.text.split("```")[0];
    const text = toastText(lead?.trim() ? lead : card.text || (card.rows[0]?.text ?? ""))
      .replace(/(?<![:.?\s])\n+/g, " · ")
      .slice(0, 400);
    const buttons = fits ? card.actions.map((action) => ({ title: action.label, action })) : [];
    const opens = !fits || card.kind === "answer" || card.draft;
    const open = opens ? [{ title: card.draft ? PUT_BACK : "Show", action: undefined }] : [];
    const show = card.kind === "error" ? vscode.window.showErrorMessage : vscode.window.showInformationMessage;
    const chosen = await show<{ title: string; action?: Action }>(text, ...buttons, ...open);
    if (!chosen) return;
    if (chosen.action) await this.press(chosen.action, conversation);
    else if (card.draft) await vscode.commands.executeCommand("patchbay.putBack", conversation, card.draft.text);
    else if (session && card.kind === "answer") await vscode.commands.executeCommand("patchbay.showSession", session);
    else await showConversation(conversation);
  }

  /** `habit` names a kind of button, for which the person can have its first question answered for them. */
  private follow(
    sent: Partial<NewMessage>,
    conversation: string,
    tell: (last: Message) => Promise<void>,
    habit = "",
  ): Promise<Message> {
    return new Promise((resolve, reject) => {
      const options = { location: vscode.ProgressLocation.Window, title: "Patchbay" };
      const ending = vscode.window.withProgress(options, (progress) =>
        this.exchanges.run(conversation, sent, (message, isOurs) => {
          const { card } = message;
          if (!isOurs || !card.live) return;
          if (card.kind === "request") {
            inBackground(this.ask(card, conversation, habit));
            habit = "";
            return;
          }
          progress.report({ message: toastText(card.text).split("\n")[0] });
          if (card.actions.length) resolve(message);
        }),
      );
      ending.then((message) => {
        resolve(message);
        // The request goes from sight, which says enough.
        if (message.card.kind === "error" || !ANSWERS.test(sent.text?.slice(1) ?? "")) inBackground(tell(message));
      }, reject);
    });
  }

  private async perform(action: Action, conversation: string, about: string): Promise<void> {
    const message = await this.prepare(action, about);
    const habit = isDangerous(action) ? `${action.command.split(" ")[0] ?? ""} ${action.label}` : "";
    if (message) await this.follow(message, conversation, (last) => this.tell(last), habit);
  }

  /** In the Inbox, the notifications and the chat, what comes next takes the place of a request that has gone. */
  private async isMeant({ command, label, asks }: Action, about: string, shiftedAt: number): Promise<boolean> {
    const request = this.requests.find(({ id }) => id === ANSWERS.exec(command)?.[2]);
    const text = request?.text ?? about;
    if (!text || asks || Date.now() - shiftedAt > AIM_LASTS) return true;
    const options = { modal: true, detail: plain(text) };
    return Boolean(await vscode.window.showWarningMessage("This has just moved here.", options, label));
  }

  /** Left unanswered, the request stays in the Inbox. */
  private async ask(card: Card, conversation: string, habit: string): Promise<void> {
    const [yes] = card.actions;
    const isConfirmation = Boolean(yes?.command.startsWith("allow "));
    const habits = this.memory.get<string[]>("unconfirmed", []);
    if (yes && isConfirmation && habits.includes(habit)) return this.perform(yes, conversation, "");
    if (!isShort(card)) return showConversation(conversation);
    if (!isConfirmation) return this.choose(card.actions, oneLine(card.text.split("\n\n1. ")[0] ?? ""), conversation);
    const buttons = card.actions.map((action) => ({
      title: action.label,
      action,
      isCloseAffordance: action === card.actions.at(-1),
    }));
    const always = yes && habit ? [{ title: `${yes.label}, and Don't Ask Again`, action: yes }] : [];
    const [question = "", ...detail] = toastText(card.text).replace(/^❔ /, "").split("\n");
    const options = { modal: true, detail: detail.join("\n") };
    const chosen = await vscode.window.showWarningMessage(question, options, ...buttons, ...always);
    if (!chosen) return;
    if (chosen === always[0]) await this.memory.update("unconfirmed", [...habits, habit].slice(-100));
    await this.perform(chosen.action, conversation, "");
  }
}

/** To refuse a request is no danger, whatever the colour of its button. */
function isDangerous({ style, command }: Action): boolean {
  return style === "danger" && !ANSWERS.test(command);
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
