/** Comments on lines. They go as one review, and are kept until it has reached the agent. */
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Actions } from "./actions";
import { type Anchor, anchorAt, find, wordsOf } from "./anchors";
import { isLast } from "./cards";
import type { Documents } from "./documents";
import type { Gateway } from "./gateway";
import { inBackground, setContext, toastText } from "./toasts";
import type { Message, Transcript } from "./types";
import { tick } from "./walkthrough";

const MAX_SENT = 20;

interface Draft {
  id: string;
  uri: string;
  name: string;
  review: string;
  conversation: string;
  /** When it was written. The anchor finds it after that. */
  line: number;
  anchor?: Anchor;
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
    this.controller.options = { prompt: "Comment on this line", placeHolder: "What should change?" };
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
    const [uri, line] = [thread.uri.toString(), (thread.range?.end.line ?? 0) + 1];
    const anchor = anchorAt((await vscode.workspace.openTextDocument(thread.uri)).getText(), line);
    if (![...this.threads.values()].includes(thread)) thread.dispose();
    const draft = { id: randomUUID(), uri, name, review, conversation, line, anchor, text: text.trim() };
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
      const tell = (last: Message) => (last.card.draft ? this.takeBack(last) : this.actions.tell(last));
      const { card, cause } = await this.actions.run(text, conversation, {}, tell);
      // An empty response means that a confirmation was declined.
      if (card.kind === "error" || !(card.text || card.rows.length)) return;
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

  /** It may have been dropped while this window was closed. */
  private async catchUp(): Promise<void> {
    for (const conversation of new Set(this.sent.map((sent) => sent.conversation))) {
      const { entries } = await this.gateway.call<Transcript>(`/conversations/${conversation}/transcript`);
      for (const entry of entries.filter(({ card, cause }) => isLast(card) && this.wasSentAs(cause))) {
        inBackground(entry.card.draft ? this.takeBack(entry) : this.forget(entry.cause));
      }
    }
  }

  /** Each at the number that its line has by now. An agent gets the line too: it can move while the review waits. */
  private async written(drafts: Draft[]): Promise<string[]> {
    const [texts, all] = [new Map<string, string>(), [] as string[]];
    for (const { uri, name, line: was, anchor, text } of drafts) {
      const source = this.documents.sourceOf(vscode.Uri.parse(uri));
      if (source && !texts.has(uri)) texts.set(uri, await this.documents.latest(vscode.Uri.parse(uri)));
      const { line, isSame } = anchor && source ? find(anchor, texts.get(uri) ?? "", was) : { line: was, isSame: true };
      const words = anchor && (!isSame || !source || source.session) && wordsOf(anchor);
      const quote = words ? `\n(${isSame ? "The line reads" : "The line has changed since. It read"}: ${words})` : "";
      all.push(`${name}:${line}: ${(text + quote).replace(/\r?\n/g, "\n  ")}`);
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
    const wanted = new Map<string, { uri: vscode.Uri; line: number; comments: Comment[] }>();
    const put = (uri: vscode.Uri, line: number, name: string, comment: Partial<Comment> & { body: string }) => {
      const key = `${line} ${uri.toString()}`;
      const added = { ...comment, author: { name }, mode: vscode.CommentMode.Preview };
      wanted.set(key, { uri, line: Math.max(line - 1, 0), comments: [...(wanted.get(key)?.comments ?? []), added] });
    };
    for (const { uri } of vscode.workspace.textDocuments) {
      for (const { line, author, text } of this.documents.sourceOf(uri)?.remarks ?? []) {
        put(uri, line, author, { body: text });
      }
    }
    for (const { id, uri, line: was, anchor, text } of this.drafts) {
      const open = vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri);
      const { line, isSame } = open && anchor ? find(anchor, open.getText(), was) : { line: was, isSame: true };
      const label = isSame ? "Not sent yet" : "Not sent yet, and the line has changed";
      put(vscode.Uri.parse(uri), line, "You", { body: text, draft: id, label, contextValue: "draft" });
    }

    for (const [key, thread] of this.threads) {
      if (!wanted.has(key) && this.threads.delete(key)) thread.dispose();
    }
    for (const [key, { uri, line, comments }] of wanted) {
      const thread = this.threads.get(key) ?? this.newThread(uri, line);
      thread.comments = comments;
      this.threads.set(key, thread);
    }
    this.button.text = `$(send) Send Review (${comments(this.drafts.length)})`;
    if (this.drafts.length) this.button.show();
    else this.button.hide();
    setContext("hasReview", this.drafts.length > 0);
  }

  private newThread(uri: vscode.Uri, line: number): vscode.CommentThread {
    const thread = this.controller.createCommentThread(uri, new vscode.Range(line, 0, line, 0), []);
    thread.label = `Line ${line + 1}`;
    thread.canReply = Boolean(this.documents.sourceOf(uri)?.review);
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    return thread;
  }
}

function comments(count: number): string {
  return count === 1 ? "1 comment" : `${count} comments`;
}
