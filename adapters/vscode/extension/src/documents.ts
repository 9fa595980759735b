/** A card's documents as files of the `patchbay:` scheme, read and saved through the gateway's commands. */
import { createHash } from "node:crypto";
import { posix } from "node:path";
import * as vscode from "vscode";
import type { Actions } from "./actions";
import { allRows, diffsIn, plain } from "./cards";
import { EDITOR, type Gateway } from "./gateway";
import { coalesced } from "./toasts";
import type { Attached, Document, Row } from "./types";

export const SCHEME = "patchbay";
const MAX_KNOWN = 1000;
const MASK = "[secret]";

export type Source = Pick<Document, "name" | "read" | "save" | "review" | "remarks" | "session"> & {
  conversation: string;
};
type Content = { bytes: Buffer; at: number };

export class Documents implements vscode.FileSystemProvider {
  private readonly changes = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  private readonly updates = new vscode.EventEmitter<void>();
  readonly onDidChangeFile = this.changes.event;
  /** The remarks of an open document have changed. */
  readonly onRemarks = this.updates.event;
  /** An address holds only a key into this, so that no link can name a command. It outlives a reload. */
  private readonly sources: Map<string, Source>;
  private readonly contents = new Map<string, Content>();
  private readonly stale = new Set<string>();

  constructor(
    private readonly gateway: Gateway,
    private readonly actions: Actions,
    private readonly memory: vscode.Memento,
  ) {
    this.sources = new Map(memory.get<[string, Source][]>("documents", []));
    const reload = coalesced(() => this.reloadVisible());
    gateway.onChange((hasChanged) => {
      for (const key of this.contents.keys()) if (hasChanged(this.sources.get(key)?.read ?? "")) this.stale.add(key);
      reload();
    });
    vscode.window.onDidChangeVisibleTextEditors(reload);
    vscode.workspace.onDidCloseTextDocument(({ uri }) => this.contents.delete(uri.query));
    // These too may end the writing of a comment.
    vscode.window.onDidChangeActiveTextEditor(reload);
    vscode.workspace.onDidChangeTextDocument(({ document }) => isCommentBox(document) && reload());
  }

  sourceOf(uri: vscode.Uri): Source | undefined {
    return uri.scheme === SCHEME ? this.sources.get(uri.query) : undefined;
  }

  async open(document: Document, conversation = EDITOR): Promise<void> {
    const [before, after] = this.sides(document, conversation);
    await this.remember();
    const title = titled(`${posix.basename(after.path)} (changes)`, document);
    if (document.before === null) await vscode.commands.executeCommand("vscode.open", after);
    else await vscode.commands.executeCommand("vscode.diff", before, after, title);
  }

  async openChanges(rows: Row[], conversation = EDITOR): Promise<void> {
    const unfolded = rows.filter((row) => row.more).map((row) => this.gateway.read(row.more, conversation));
    const more = (await Promise.all(unfolded)).flatMap((card) => card.rows);
    const diffs = [...new Map(diffsIn(allRows([...rows, ...more])).map((each) => [each.name, each])).values()];
    if (diffs[0] && diffs.length === 1) return this.open(diffs[0], conversation);
    const sides = diffs.map((document) => this.sides(document, conversation));
    await this.remember();
    await vscode.commands.executeCommand(
      "vscode.changes",
      titled("Changes", diffs[0]),
      sides.map(([before, after]) => [after, before, after]),
    );
  }

  async openFile(file: Attached): Promise<void> {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: posix.join("/", file.name), query: hash(file.content) });
    this.contents.set(uri.query, { bytes: Buffer.from(file.content, "base64"), at: Date.now() });
    await vscode.commands.executeCommand("vscode.open", uri);
  }

  /** As it is at this moment, which an open editor may not show yet. */
  async latest(uri: vscode.Uri): Promise<string> {
    return (await this.fetch(uri)).toString();
  }

  /** Rows were read again, and may have new remarks for documents that are known. */
  learn(rows: readonly Row[]): void {
    for (const { document } of allRows(rows)) {
      const known = document && this.sources.get(keyOf(document, EDITOR));
      if (known && JSON.stringify(known.remarks) !== JSON.stringify(document.remarks)) {
        known.remarks = document.remarks;
        this.updates.fire();
      }
    }
  }

  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    const { bytes, at } = await this.content(uri);
    const permissions = this.sourceOf(uri)?.save ? undefined : vscode.FilePermission.Readonly;
    return { type: vscode.FileType.File, ctime: 0, mtime: at, size: bytes.length, permissions };
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    return (await this.content(uri)).bytes;
  }

  async writeFile(uri: vscode.Uri, written: Uint8Array): Promise<void> {
    const [source, bytes] = [this.sourceOf(uri), Buffer.from(written)];
    if (!source?.save) throw vscode.FileSystemError.NoPermissions(uri);
    if (bytes.includes(MASK)) throw new Error(`Saving would put ${MASK} where a secret was. Replace or remove it.`);
    const { card: reply } = await this.actions.run(`${source.save}\n${bytes.toString()}`, source.conversation);
    if (reply.kind === "error") throw new Error(plain(reply.text));
    this.contents.set(uri.query, { bytes, at: Date.now() });
  }

  watch = () => new vscode.Disposable(() => undefined);
  readDirectory = () => [];
  createDirectory = () => undefined;
  delete = refuse;
  rename = refuse;

  private sides(document: Document, conversation: string): [vscode.Uri, vscode.Uri] {
    const before = { ...document, read: document.before ?? "", save: "", review: "", remarks: [] };
    return [this.uriOf({ ...before, conversation }), this.uriOf({ ...document, conversation })];
  }

  private uriOf(source: Source): vscode.Uri {
    const key = keyOf(source, source.conversation);
    this.sources.delete(key);
    this.sources.set(key, source);
    if (this.contents.has(key)) this.stale.add(key);
    return vscode.Uri.from({ scheme: SCHEME, path: posix.join("/", source.name), query: key });
  }

  private async remember(): Promise<void> {
    for (const key of [...this.sources.keys()].slice(0, -MAX_KNOWN)) this.sources.delete(key);
    await this.memory.update("documents", [...this.sources]);
    this.updates.fire();
  }

  private async content(uri: vscode.Uri): Promise<Content> {
    const content = this.contents.get(uri.query) ?? { bytes: await this.fetch(uri), at: Date.now() };
    if (!this.contents.has(uri.query)) this.contents.set(uri.query, content);
    return this.contents.get(uri.query) ?? content;
  }

  private async fetch(uri: vscode.Uri): Promise<Buffer> {
    const source = this.sourceOf(uri);
    if (!source) throw vscode.FileSystemError.FileNotFound(uri);
    if (!source.read) return Buffer.alloc(0);
    const card = await this.gateway.read(source.read, source.conversation);
    return card.files[0] ? Buffer.from(card.files[0].content, "base64") : Buffer.from(card.text);
  }

  private async reloadVisible(): Promise<void> {
    for (const { uri } of vscode.window.visibleTextEditors.map((editor) => editor.document)) {
      if (!this.sourceOf(uri) || isCommenting() || !this.stale.delete(uri.query)) continue;
      const bytes = await this.fetch(uri).catch(() => undefined); // what is open stays, and the log has the cause
      // The editor would move an unfinished comment to the end of what changed.
      if (isCommenting()) this.stale.add(uri.query);
      else if (bytes && !this.contents.get(uri.query)?.bytes.equals(bytes)) {
        this.contents.set(uri.query, { bytes, at: Date.now() });
        this.changes.fire([{ type: vscode.FileChangeType.Changed, uri }]);
      }
    }
  }
}

function titled(title: string, document: Document | undefined): string {
  return document?.whose ? `${title} · ${document.whose.slice(0, 40)}` : title;
}

function isCommentBox({ uri }: vscode.TextDocument): boolean {
  return uri.scheme === "comment" && uri.toString().includes("patchbay");
}

function isCommenting(): boolean {
  const boxes = vscode.window.visibleTextEditors.filter(({ document }) => isCommentBox(document));
  return boxes.some((box) => box === vscode.window.activeTextEditor || box.document.getText());
}

function keyOf(source: Pick<Source, "name" | "read" | "review">, conversation: string): string {
  return hash(JSON.stringify([source.name, source.read, source.review, conversation]));
}

function hash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 20);
}

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}
