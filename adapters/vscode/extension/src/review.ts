/** Comments on lines. They go as one review, and are kept until it has reached the agent. */
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Actions } from "./actions";
import { isLast } from "./cards";
import type { Documents } from "./documents";
import { type Gateway, reason } from "./gateway";
import { linesOf } from "./places";
import { type Lines, linesAt, locate, type Located, quote, titleOf } from "./quotes";
import { inBackground, setContext, toastText } from "./toasts";
import type { Message, Transcript } from "./types";
import { tick } from "./walkthrough";

const MAX_SENT = 20;

interface Draft extends Lines {
  id: string;
  uri: string;
  name: string;
  review: string;
  conversation: string;
  text: string;
}
interface Sent {
  cause: string;
  conversation: string;
  summary: string;
  drafts: Draft[];
}
export type Comment = vscode.Comment & { draft?: string };

export class Review implements vscode.Disposable {
  private readonly controller = vscode.comments.createCommentController("patchbay", "Patchbay");
  private readonly button = vscode.window.createStatusBarItem("review", vscode.StatusBarAlignment.Left);
  private readonly threads = new Map<string, vscode.CommentThread>();
  private readonly listening: vscode.Disposable;

  constructor(
    private readonly gateway: Gateway,
    private readonly documents: Documents,
    private readonly actions: Actions,
    private readonly memory: vscode.Memento,
  ) {
    this.controller.options = { prompt: "Comment on these lines", placeHolder: "What should change?" };
    this.controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        documents.sourceOf(uri)?.review ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
    };
    this.button.name = "Patchbay Review";
    this.button.command = "patchbay.sendReview";
    this.listening = vscode.Disposable.from(
      documents.onRemarks(() => this.draw()),
      vscode.workspace.onDidOpenTextDocument(({ uri }) => documents.sourceOf(uri) && this.draw()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.replace(document.uri)),
      gateway.onMessage(({ card, cause }) => isLast(card) && !card.draft && inBackground(this.forget(cause))),
      gateway.onConnection((isUp) => isUp && inBackground(this.catchUp())),
    );
    this.draw();
  }

  dispose(): void {
    vscode.Disposable.from(this.controller, this.button, this.listening).dispose();
  }

  async add({ thread, text }: vscode.CommentReply): Promise<void> {
    const source = this.documents.sourceOf(thread.uri);
    if (!source || !text.trim()) return;
    const { name, review, conversation } = source;
    const [uri, document] = [thread.uri.toString(), await vscode.workspace.openTextDocument(thread.uri)];
    const lines = linesAt(document.getText(), ...linesOf(thread.range ?? new vscode.Range(0, 0, 0, 0)));
    if (![...this.threads.values()].includes(thread)) thread.dispose();
    const draft = { id: randomUUID(), uri, name, review, conversation, ...lines, text: text.trim() };
    await this.keep([...this.drafts, draft]);
  }

  delete(comment: Comment): Promise<void> {
    return this.keep(this.drafts.filter(({ id }) => id !== comment.draft));
  }

  async discard(): Promise<void> {
    if (await vscode.window.showWarningMessage("Discard your unsent comments?", { modal: true }, "Discard")) {
      await Promise.all([this.keep([]), this.memory.update("summaries", undefined)]);
    }
  }

  /** One review for each builder or proposal. One that is refused is kept, and does not hold up the others. */
  async send(): Promise<void> {
    for (const [review, { conversation }] of new Map(this.drafts.map((draft) => [draft.review, draft]))) {
      const drafts = this.drafts.filter((draft) => draft.review === review);
      const summary = await vscode.window.showInputBox({
        title: `Send ${comments(drafts.length)} on ${[...new Set(drafts.map(({ name }) => name))].join(", ")}`,
        prompt: "Add a summary, if you like",
        value: this.memory.get<Record<string, string>>("summaries", {})[review],
        ignoreFocusOut: true,
      });
      if (summary === undefined) return;
      await this.keepSummary(review, summary);
      const text = [`${review} ${summary}`, ...(await this.written(drafts))].join("\n");
      const tell = (last: Message) => {
        if (this.wasSentAs(last.cause) && last.card.draft) return this.takeBack(last);
        return last.card.kind === "error" && !this.isSent(drafts)
          ? this.refused(last.card.text, review)
          : this.actions.tell(last);
      };
      const response = await this.actions.run(text, conversation, tell).catch((error: unknown) => {
        inBackground(this.refused(reason(error), review));
      });
      if (!response) continue;
      const { card, cause } = response;
      // An empty response means that a confirmation was declined.
      if (card.kind === "error" || !(card.text || card.rows.length)) continue;
      const waiting = card.live ? [{ cause, conversation, summary, drafts }] : [];
      await Promise.all([
        this.memory.update("sent", [...this.sent, ...waiting].slice(-MAX_SENT)),
        this.keep(this.drafts.filter(({ id }) => !drafts.some((sent) => sent.id === id))),
        this.keepSummary(review, undefined),
      ]);
      tick("hasReviewed");
    }
  }

  wasSentAs(cause: string): boolean {
    return this.sent.some((sent) => sent.cause === cause);
  }

  /** The review that this responds to never reached the agent. */
  async takeBack({ cause, card }: Pick<Message, "cause" | "card">): Promise<void> {
    const { drafts = [], summary } = this.sent.find((sent) => sent.cause === cause) ?? {};
    const kept = drafts[0] && this.keepSummary(drafts[0].review, summary);
    await Promise.all([kept, this.keep([...drafts, ...this.drafts]), this.forget(cause)]);
    const why = toastText(card.text.split("```")[0] ?? "").replace(/\n+/g, " · ");
    if (await vscode.window.showWarningMessage(`${why} Your comments are kept.`, "Send Review")) await this.send();
  }

  private isSent(drafts: Draft[]): boolean {
    return !this.drafts.some(({ id }) => id === drafts[0]?.id);
  }

  /** Its files may be gone, and with them the place where a comment is deleted. */
  private async refused(why: string, review: string): Promise<void> {
    // More may be written while the notification waits.
    const counted = this.drafts.filter((draft) => draft.review === review).map(({ id }) => id);
    const text = `${toastText(why.split("```")[0] ?? "")} Your comments are kept.`;
    if (await vscode.window.showWarningMessage(text, `Discard ${comments(counted.length)}`)) {
      await Promise.all([
        this.keep(this.drafts.filter(({ id }) => !counted.includes(id))),
        this.keepSummary(review, undefined),
      ]);
    }
  }

  /** It may have been dropped while this window was closed. */
  private async catchUp(): Promise<void> {
    for (const conversation of new Set(this.sent.map((sent) => sent.conversation))) {
      const { entries } = await this.gateway.call<Transcript>(`/conversations/${conversation}/transcript`);
      for (const entry of entries.filter(({ card, cause }) => isLast(card) && this.wasSentAs(cause))) {
        inBackground(entry.card.draft ? this.takeBack(entry) : this.forget(entry.cause));
      }
    }
  }

  /** Each at the numbers that its lines have by now. An agent gets the lines too: they can move while the review waits. */
  private async written(drafts: Draft[]): Promise<string[]> {
    const [texts, all] = [new Map<string, string | undefined>(), [] as string[]];
    for (const draft of drafts) {
      const uri = vscode.Uri.parse(draft.uri);
      // A file that cannot be read any more must not keep the other comments from going.
      if (!texts.has(draft.uri)) texts.set(draft.uri, await this.documents.latest(uri).catch(() => undefined));
      const [text, source] = [texts.get(draft.uri), this.documents.sourceOf(uri)];
      const now = locate(draft, text);
      const isRange = now.first < now.last;
      const isPlaceEnough = text !== undefined && now.isSame && !isRange && !source?.session;
      const words = draft.text + (isPlaceEnough ? "" : quote(draft, now));
      all.push(`${draft.name}:${isRange ? `${now.first}-` : ""}${now.last}: ${words.replace(/\r?\n/g, "\n  ")}`);
    }
    return all;
  }

  private get sent(): Sent[] {
    return this.memory.get("sent", []);
  }

  private async forget(cause: string): Promise<void> {
    const others = this.sent.filter((sent) => sent.cause !== cause);
    if (others.length < this.sent.length) await this.memory.update("sent", others);
  }

  private async keepSummary(review: string, summary: string | undefined): Promise<void> {
    await this.memory.update("summaries", { ...this.memory.get<object>("summaries"), [review]: summary });
  }

  private get drafts(): Draft[] {
    return this.memory.get("drafts", []);
  }

  private async keep(drafts: Draft[]): Promise<void> {
    await this.memory.update("drafts", drafts);
    this.draw();
  }

  /** When a document is read again, the editor moves its threads to the end of what changed. */
  private replace(uri: vscode.Uri): void {
    const source = this.documents.sourceOf(uri);
    if (!source || source.save) return;
    for (const [key, thread] of this.threads) {
      if (thread.uri.toString() === uri.toString() && this.threads.delete(key)) thread.dispose();
    }
    this.draw();
  }

  private draw(): void {
    const wanted = new Map<string, { uri: vscode.Uri; at: Located; comments: Comment[] }>();
    const put = (uri: vscode.Uri, at: Located, name: string, comment: Partial<Comment> & { body: string }) => {
      const key = `${titleOf(at)} ${uri.toString()}`;
      const added = { ...comment, author: { name }, mode: vscode.CommentMode.Preview };
      wanted.set(key, { uri, at, comments: [...(wanted.get(key)?.comments ?? []), added] });
    };
    for (const { uri } of vscode.workspace.textDocuments) {
      for (const { line, author, text } of this.documents.sourceOf(uri)?.remarks ?? []) {
        put(uri, locate({ line }, undefined), author, { body: text });
      }
    }
    for (const { id, uri, text, ...lines } of this.drafts) {
      const open = vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri);
      const at = locate(lines, open?.getText());
      const label = at.isSame ? "Not sent yet" : "Not sent yet, and the code has changed";
      put(vscode.Uri.parse(uri), at, "You", { body: text, draft: id, label, contextValue: "draft" });
    }

    for (const [key, thread] of this.threads) {
      if (!wanted.has(key) && this.threads.delete(key)) thread.dispose();
    }
    for (const [key, { uri, at, comments }] of wanted) {
      const thread = this.threads.get(key) ?? this.newThread(uri, at);
      thread.comments = comments;
      this.threads.set(key, thread);
    }
    this.button.text = `$(send) Send Review (${comments(this.drafts.length)})`;
    if (this.drafts.length) this.button.show();
    else this.button.hide();
    setContext("hasReview", this.drafts.length > 0);
  }

  private newThread(uri: vscode.Uri, at: Located): vscode.CommentThread {
    // It ends inside its last line, or a reply would count as being on one line less.
    const range = new vscode.Range(
      Math.max(at.first - 1, 0),
      0,
      Math.max(at.last - 1, 0),
      at.first < at.last ? 1000 : 0,
    );
    const thread = this.controller.createCommentThread(uri, range, []);
    thread.label = titleOf(at);
    thread.canReply = Boolean(this.documents.sourceOf(uri)?.review);
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    return thread;
  }
}

function comments(count: number): string {
  return count === 1 ? "1 comment" : `${count} comments`;
}
