/** The status bar, notifications, and telling the gateway that the person is here. */
import * as vscode from "vscode";
import type { Actions } from "./actions";
import { settings } from "./address";
import { isLast, plain } from "./cards";
import type { Exchanges } from "./exchange";
import { EDITOR, type Gateway } from "./gateway";
import type { Panels } from "./panels";
import { inBackground, setContext, toastText } from "./toasts";
import type { OpenRequest, Overview } from "./types";

const SAY_PRESENT_EVERY = 20_000;
const TOAST_LASTS = 15_000;

export function registerStatusBar(gateway: Gateway): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left, 1);
  item.name = "Patchbay";
  item.command = "patchbay.inbox.focus";
  const draw = (overview?: Overview) => {
    const [working, asking] = [overview?.working, overview?.requests.length];
    const counts = [working && `${working} working`, asking && `${asking} asking`].filter(Boolean).join(" · ");
    item.text = overview ? `$(plug) ${counts || "Patchbay"}` : "$(debug-disconnect) Patchbay: offline";
    item.tooltip = overview ? `Patchbay, as ${overview.person}` : plain(gateway.problem);
    item.backgroundColor = asking ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    setContext("connected", Boolean(overview));
  };
  draw();
  item.show();
  return vscode.Disposable.from(item, gateway.onOverview(draw));
}

export function registerNotifications(gateway: Gateway, exchanges: Exchanges, actions: Actions, panels: Panels) {
  const level = () => settings().get<string>("notifications", "asks");
  /** For each open request that was seen: until when its toast is in sight. */
  const toasts = new Map<string, number>();
  let lastTold = "";
  /** An answer comes again when a check's result joins its footer. */
  const answered = new Set<string>();

  const ask = async ({ id, text, actions: answers }: OpenRequest) => {
    toasts.set(id, Date.now() + TOAST_LASTS);
    const buttons = answers.map((action) => ({ title: action.label, action }));
    const shown = buttons.length > 4 ? [{ title: "Choose…", action: undefined }] : buttons;
    const chosen = await vscode.window.showWarningMessage<(typeof shown)[number]>(toastText(text), ...shown);
    if (toasts.has(id)) toasts.set(id, 0);
    if (chosen)
      await (chosen.action ? actions.press(chosen.action, EDITOR, text) : actions.choose(answers, plain(text)));
  };

  return vscode.Disposable.from(
    gateway.onOverview((overview) => {
      if (!overview) return;
      const inSight = () => [...toasts.values()].some((until) => until > Date.now());
      const wasInSight = inSight();
      for (const id of toasts.keys()) if (!overview.requests.some((request) => request.id === id)) toasts.delete(id);
      // An extension cannot close one notification. This moves them to the bell, where a late press does no harm.
      if (wasInSight && !inSight()) void vscode.commands.executeCommand("notifications.hideToasts");
      for (const request of overview.requests.filter(({ id, quiet }) => !quiet && !toasts.has(id))) {
        toasts.set(request.id, 0);
        if (level() !== "none" && !exchanges.follows(request.cause)) inBackground(ask(request));
      }
    }),
    gateway.onMessage((message) => {
      const { card, cause, conversation } = message;
      if (!isLast(card) || !card.text || card.draft || answered.has(message.id)) return;
      if (card.kind === "answer") answered.add(message.id);
      // An answer comes once for each conversation that follows its session.
      const isRepeat = card.kind === "answer" && lastTold === card.text + card.footer;
      lastTold = card.text + card.footer;
      const isShown = exchanges.follows(cause) || panels.isVisible(conversation);
      if (level() === "all" && !isRepeat && !isShown && (!cause || conversation.startsWith(EDITOR))) {
        inBackground(actions.tell(message, { unasked: true }));
      }
    }),
  );
}

export function registerPresence(gateway: Gateway): vscode.Disposable {
  const say = () => {
    const { focused, active } = vscode.window.state;
    const wouldNotice = settings().get<string>("notifications") !== "none";
    // If this is lost, a request only reaches the phone sooner.
    if (focused && active && wouldNotice && gateway.overview) gateway.call("/presence", {}).catch(() => undefined);
  };
  const timer = setInterval(say, SAY_PRESENT_EVERY);
  return vscode.Disposable.from(vscode.window.onDidChangeWindowState(say), gateway.onConnection(say), {
    dispose: () => clearInterval(timer),
  });
}
