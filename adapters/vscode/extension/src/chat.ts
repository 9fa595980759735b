/** The `@patchbay` chat participant. */
import * as vscode from "vscode";
import { attachedTo } from "./attachments";
import { allRows, diffsIn, footerOf, isWholeAnswer, isEmpty, oneLine, PUT_BACK, rowLines, wrapping } from "./cards";
import type { Exchanges } from "./exchange";
import { type Gateway, reason } from "./gateway";
import type { Places } from "./places";
import { coalesced, inBackground } from "./toasts";
import type { Action, Card, Message, Transcript } from "./types";
import { tick } from "./walkthrough";

const MAX_ROW_BUTTONS = 10;
const STEER: Action = { label: "Steer…", command: "steer", style: "default", asks: "What should the agent know?" };
/** They are sent as words, which tells them from a typed command: they are for the session that answered. */
const AFTER_AN_ANSWER = new Map([
  ["Review the changes", "diff"],
  ["Undo the last turn", "undo"],
  ["Continue on my phone", "handoff"],
]);

export function registerChat(gateway: Gateway, exchanges: Exchanges, places: Places): vscode.ChatParticipant {
  const participant = vscode.chat.createChatParticipant(
    "patchbay.chat",
    async (request, { history }, stream, token) => {
      let watching: vscode.Disposable | undefined;
      try {
        const last = history.at(-1);
        const answered = last && "result" in last ? (last.result.metadata?.answered as string | undefined) : undefined;
        const followup = answered && !request.command && AFTER_AN_ANSWER.get(request.prompt.trim());
        const typed = request.command ? `!${request.command} ${request.prompt}` : request.prompt;
        const [{ conversation, title }, message, files] = await Promise.all([
          followup ? places.named({ session: answered }) : places.current(),
          places.message(followup ? `!${followup}` : typed),
          attachedTo(request),
        ]);
        const reply = new Reply(stream, conversation, token);
        if (title) stream.markdown(new vscode.MarkdownString().appendText(`In “${title}”:`));
        const { card, session } = await exchanges.run(
          conversation,
          { ...message, files },
          (each, isOurs) => reply.watch(each, isOurs),
          (cause) => (watching = reply.lookForItsTurn(gateway, cause)),
        );
        reply.finish(card);
        if (card.kind === "answer") tick("hasPrompted");
        if ((followup || request.command) === "handoff" && card.kind === "notice") tick("hasHandedOff");
        return { metadata: { followups: followups(card), answered: card.kind === "answer" ? session : "" } };
      } catch (error) {
        stream.markdown(reason(error));
        if (!gateway.overview) stream.button({ title: "Get Started", command: "patchbay.setUp" });
        return {};
      } finally {
        watching?.dispose();
      }
    },
  );
  participant.iconPath = new vscode.ThemeIcon("plug");
  participant.followupProvider = {
    provideFollowups: (result) => result.metadata?.followups as vscode.ChatFollowup[] | undefined,
  };
  return participant;
}

/** The commands that the footer suggests, unless they need more words. */
function followups(card: Card): vscode.ChatFollowup[] {
  if (card.kind === "answer") return [...AFTER_AN_ANSWER.keys()].map((prompt) => ({ prompt, command: "" }));
  return [...card.footer.matchAll(/`!([a-z0-9 -]+)`/g)].map(([, command = ""]) => ({
    label: `/${command}`,
    prompt: `/${command}`,
    command: "",
  }));
}

/** A chat response can only grow, so an edit to a message is shown as what it adds. */
class Reply {
  private readonly openRequests = new Set<string>();
  private stop: Action | undefined;
  private status = "";

  constructor(
    private readonly stream: vscode.ChatResponseStream,
    private readonly conversation: string,
    private readonly token: vscode.CancellationToken,
  ) {
    token.onCancellationRequested(() => this.sendStop());
  }

  watch({ id, card, session }: Message, isOurs: boolean): void {
    if (card.kind === "status" && isOurs && card.live) this.progress(card, session);
    if (card.kind !== "request" || this.token.isCancellationRequested) return;
    if (card.live) {
      this.openRequests.add(id);
      this.draw(card);
    } else if (this.openRequests.delete(id)) {
      // The line with its outcome is enough, after whose it was.
      const [outcome = ""] = card.text.replace(/^(\*\*.+\*\*)\n\n/, "$1 · ").split("\n");
      this.stream.markdown(`\n\n${outcome}\n\n`);
    }
  }

  /** At the quiet level no status comes, so the way to stop the turn is read from the transcript. */
  lookForItsTurn(gateway: Gateway, cause: string): vscode.Disposable {
    let isOver = false;
    const isWanted = () => !isOver && !this.stop;
    const look = coalesced(async () => {
      if (!isWanted()) return;
      const path = `/conversations/${this.conversation}/transcript`;
      const transcript = await gateway.call<Transcript>(path).catch(() => undefined); // a reconnection tries again
      const status = transcript?.entries.find(({ card, ...entry }) => entry.cause === cause && card.kind === "status");
      if (status?.card.live && isWanted()) this.progress(status.card, "");
    });
    look();
    return vscode.Disposable.from(
      gateway.onChange((hasChanged) => hasChanged("sessions") && look()),
      { dispose: () => (isOver = true) },
    );
  }

  finish(card: Card): void {
    if (this.token.isCancellationRequested) return;
    if (isEmpty(card)) this.stream.markdown("\n\nDone.");
    else this.draw(card);
  }

  private progress(card: Card, session: string): void {
    const [stop] = card.actions;
    if (stop && !this.stop) {
      this.stop = stop;
      if (this.token.isCancellationRequested) return this.sendStop();
      this.button({ ...stop, label: "Stop" });
      // After `/to`, the turn is not in this conversation's session.
      if (session) this.offer(STEER.label, "pressIn", STEER, session);
      else this.button(STEER);
    }
    // Without its clock, or every tick would add a line.
    const status = oneLine(card.text).replace(/^\P{L}+| · (\d+[hms] ?)+(?= ·|$)/gu, "");
    if (status !== this.status && !this.token.isCancellationRequested) {
      this.stream.progress(new vscode.MarkdownString().appendText(status).value.replaceAll("&nbsp;", " "));
    }
    this.status = status;
  }

  private sendStop(): void {
    if (this.stop) inBackground(vscode.commands.executeCommand("patchbay.press", this.stop, this.conversation));
  }

  private draw(card: Card): void {
    const [rows, footer, where] = [allRows(card.rows), footerOf(card), this.conversation];
    // A code block scrolls sideways here, which would hide the end of what is to be allowed.
    const text = card.kind === "request" ? wrapping(card.text) : card.text;
    const blocks = [text, rowLines(card.rows).join("\n"), footer && `*${footer}*`];
    this.stream.markdown(`\n\n${blocks.filter(Boolean).join("\n\n")}\n\n`);
    for (const action of [...card.actions, ...rows.flatMap((row) => row.actions).slice(0, MAX_ROW_BUTTONS)]) {
      this.button(action);
    }
    if (diffsIn(rows).length) this.offer("Open Changes", "openChanges", rows, where);
    for (const { document } of rows.filter((row) => row.document?.before === null).slice(0, MAX_ROW_BUTTONS)) {
      this.offer(`Open ${document?.name ?? ""}`, "openDocument", document, where);
    }
    for (const file of card.files) {
      this.offer(isWholeAnswer(card, file) ? "Show all" : `Open ${file.name}`, "openFile", file);
    }
    if (card.draft) this.offer(PUT_BACK, "putBack", where, card.draft.text);
    if (card.shell) this.offer("Put in Terminal", "offerShell", card.shell);
  }

  private button(action: Action): void {
    this.offer(action.label, "press", action, this.conversation);
  }

  private offer(title: string, command: string, ...values: unknown[]): void {
    this.stream.button({ title, command: `patchbay.${command}`, arguments: values });
  }
}
