/** The status bar, notifications, and telling the gateway that the person is here. */
import { setTimeout as pause } from "node:timers/promises";
import * as vscode from "vscode";
import type { Actions } from "./actions";
import { settings } from "./address";
import { isLast, plain } from "./cards";
import type { Exchanges } from "./exchange";
import { EDITOR, type Gateway } from "./gateway";
import type { Panels } from "./panels";
import { inBackground, setContext, toastText } from "./toasts";
import type { Message, OpenRequest, Overview } from "./types";

const SAY_PRESENT_EVERY = 20_000;
const TOAST_LASTS = 15_000;
const COPIES_COME_WITHIN = 500;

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
  /** For each open request that was seen, by `keyOf`: until when its toast is in sight. */
  const toasts = new Map<string, number>();
  /** A message comes again when it is edited, as when a check's result joins an answer's footer. */
  const known = new Set<string>();
  /** It also comes once for each conversation that follows its session. This has when each text was in sight. */
  const seen = new Map<string, number>();

  const ask = async (request: OpenRequest) => {
    const [{ cause, text, actions: answers }, key] = [request, keyOf(request)];
    const place = await exchanges.placeOf(cause);
    if (exchanges.follows(cause) || (place && panels.isVisible(place)) || !toasts.has(key)) return;
    toasts.set(key, Date.now() + TOAST_LASTS);
    const buttons = answers.map((action) => ({ title: action.label, action }));
    const shown = buttons.length > 4 ? [{ title: "Choose…", action: undefined }] : buttons;
    const chosen = await vscode.window.showWarningMessage<(typeof shown)[number]>(toastText(text), ...shown);
    if (toasts.has(key)) toasts.set(key, 0);
    if (chosen)
      await (chosen.action ? actions.press(chosen.action, EDITOR, text) : actions.choose(answers, plain(text)));
  };

  /** Short of `all`: what has a button, such as a red check, and the news that follows the person's own message. */
  const isWanted = ({ card, cause, conversation }: Message) => {
    if (level() === "all") return !cause || conversation.startsWith(EDITOR);
    const follows = card.kind === "notice" && !cause && exchanges.wroteLatelyIn(conversation);
    return level() === "asks" && conversation.startsWith(EDITOR) && (follows || card.actions.length > 0);
  };

  const tell = async (message: Message) => {
    const { card, cause, conversation } = message;
    for (const [text, at] of seen) if (Date.now() - at > TOAST_LASTS) seen.delete(text);
    if (exchanges.follows(cause) || panels.isVisible(conversation)) return void seen.set(card.text, Date.now());
    if (!isWanted(message)) return;
    await pause(COPIES_COME_WITHIN);
    if (seen.has(card.text)) return;
    seen.set(card.text, Date.now());
    await actions.tell(message, { unasked: true });
  };

  return vscode.Disposable.from(
    gateway.onOverview((overview) => {
      if (!overview) return;
      const inSight = () => [...toasts.values()].some((until) => until > Date.now());
      const [wasInSight, open] = [inSight(), overview.requests.map(keyOf)];
      for (const key of toasts.keys()) if (!open.includes(key)) toasts.delete(key);
      // An extension cannot close one notification. This moves them to the bell, where a late press does no harm.
      const hiding = wasInSight && !inSight() && vscode.commands.executeCommand("notifications.hideToasts");
      for (const request of overview.requests.filter((each) => !each.quiet && !toasts.has(keyOf(each)))) {
        toasts.set(keyOf(request), 0);
        if (level() !== "none") inBackground(Promise.resolve(hiding).then(() => ask(request)));
      }
    }),
    gateway.onMessage((message) => {
      const { id, card } = message;
      if (!isLast(card) || !card.text || card.draft || known.has(id)) return;
      known.add(id);
      inBackground(tell(message));
    }),
  );
}

/** A request is raised again when its buttons change, as they do for the second of two questions. */
function keyOf({ id, actions }: OpenRequest): string {
  return JSON.stringify([id, actions]);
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
