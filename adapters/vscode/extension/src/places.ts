/** Which conversation a prompt goes to, and what goes with it. Everything that sends one asks here. */
import { posix } from "node:path";
import * as vscode from "vscode";
import { settings } from "./address";
import { type Documents, SCHEME } from "./documents";
import type { Gateway } from "./gateway";
import { inBackground } from "./toasts";
import type { EditorContext, NewMessage, Opened, Opening } from "./types";

const LONGEST_SELECTION = 20_000;
const MAX_DIAGNOSTICS = 200;

export interface Place {
  conversation: string;
  /** Empty for the open folder's session. */
  title: string;
}
/** Something in front that has a session of its own: a panel, a session's document, or a builder's file. */
type Subject = { panel: string } | { session: string } | { folder: string };
interface Choice {
  /** None stands for the open folder's. */
  place?: Place;
  /** The subject that was in front then. The choice outranks it until the person looks at something else. */
  over?: string;
}

export class Places implements vscode.Disposable {
  private panel: Place | undefined;
  private lastEditor = vscode.window.activeTextEditor;
  private readonly watching = vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor((editor) => {
      if (!editor || !["file", "untitled", SCHEME].includes(editor.document.uri.scheme)) return;
      this.lastEditor = editor;
      this.lookAt(undefined);
    }),
    // A document can stay open long after its tab has closed.
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
      if (closed.length && this.lastEditor && !isInATab(this.lastEditor.document.uri)) this.lastEditor = undefined;
    }),
  );

  constructor(
    private readonly gateway: Gateway,
    private readonly documents: Documents,
    private readonly memory: vscode.Memento,
  ) {}

  dispose(): void {
    this.watching.dispose();
  }

  /** A panel takes the focus from the file that the person was in. */
  get editor(): vscode.TextEditor | undefined {
    return this.lastEditor?.document.isClosed ? undefined : this.lastEditor;
  }

  open(opening: Partial<Opening>): Promise<Opened> {
    return this.gateway.call("/conversations", opening);
  }

  async choose(place: Place | undefined): Promise<void> {
    await this.memory.update(choiceKey(), { place, over: JSON.stringify(this.subject) });
  }

  /** A session's panel is in front, or with none, a file. */
  lookAt(panel: Place | undefined): void {
    this.panel = panel;
    const { place, over } = this.choice;
    if (over && over !== JSON.stringify(this.subject)) inBackground(this.memory.update(choiceKey(), { place }));
  }

  lookAway(conversation: string): void {
    if (this.panel?.conversation === conversation) this.panel = undefined;
  }

  /** The session of what is in front, else the chosen one, else the open folder's. */
  async current(): Promise<Place> {
    const { subject, choice } = this;
    if (subject && JSON.stringify(subject) !== choice.over) {
      if ("panel" in subject) return { conversation: subject.panel, title: this.panel?.title ?? "" };
      return this.named(subject);
    }
    return choice.place ?? { conversation: (await this.open({ folder: this.openFolder })).conversation, title: "" };
  }

  async named(opening: Partial<Opening>): Promise<Place> {
    const { conversation, folder } = await this.open(opening);
    return { conversation, title: posix.basename(folder) };
  }

  async conversation(): Promise<string> {
    return (await this.current()).conversation;
  }

  /** `/name` is a command if the gateway has it. Otherwise it may well be a path. */
  async message(typed: string): Promise<Partial<NewMessage>> {
    const name = /^\s*\/(\S+)/.exec(typed)?.[1]?.toLowerCase();
    const isCommand = this.gateway.commands.some((command) => command.name.split(" ")[0] === name);
    return { text: isCommand ? typed.replace("/", "!") : typed, context: await this.context() };
  }

  pathOf(uri: vscode.Uri): string {
    const folder = otherBuilder(uri) ?? vscode.workspace.getWorkspaceFolder(uri)?.uri.path;
    if (folder) return posix.relative(folder, uri.path);
    return uri.scheme === "file" ? uri.path : uri.path.replace(/^\//, "");
  }

  private get choice(): Choice {
    return this.memory.get(choiceKey(), {});
  }

  private get subject(): Subject | undefined {
    if (this.panel) return { panel: this.panel.conversation };
    const uri = this.editor?.document.uri;
    const [session, folder] = uri ? [this.documents.sourceOf(uri)?.session, otherBuilder(uri)] : [];
    return session ? { session } : folder ? { folder } : undefined;
  }

  private get openFolder(): string {
    const active = this.editor && vscode.workspace.getWorkspaceFolder(this.editor.document.uri);
    return (active ?? vscode.workspace.workspaceFolders?.[0])?.uri.path ?? "";
  }

  /** Where the agent sees the folder from which `pathOf` counts. */
  private async workspaceOf(uri: vscode.Uri | undefined): Promise<string> {
    // With no file it would only point a builder away from its own folder.
    if (uri ? uri.scheme === SCHEME : !this.openFolder.includes("/.builders/")) return "";
    return (await this.open({ folder: (uri && otherBuilder(uri)) ?? this.openFolder })).folder;
  }

  private async context(): Promise<EditorContext | null> {
    const editor = this.editor;
    if (!settings().get<boolean>("context", true)) return null;
    const diagnostics = (editor ? vscode.languages.getDiagnostics(editor.document.uri) : [])
      .filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
      .sort((one, other) => one.severity - other.severity)
      .slice(0, MAX_DIAGNOSTICS);
    const [first_line, last_line] = editor ? linesOf(editor.selection) : [0, 0];
    return {
      workspace: await this.workspaceOf(editor?.document.uri),
      file: editor ? this.pathOf(editor.document.uri) : "",
      language: editor?.document.languageId ?? "",
      selection: editor?.document.getText(editor.selection).slice(0, LONGEST_SELECTION) ?? "",
      first_line,
      last_line,
      diagnostics: diagnostics.map(({ severity, range, message }) => ({
        severity: severity === vscode.DiagnosticSeverity.Error ? "error" : "warning",
        line: range.start.line + 1,
        message,
      })),
    };
  }
}

/** Counted from 1. A selection of whole lines ends at the start of the next one. */
export function linesOf({ start, end }: vscode.Range): [number, number] {
  return [start.line + 1, end.character === 0 && end.line > start.line ? end.line : end.line + 1];
}

function isInATab(uri: vscode.Uri): boolean {
  const shownBy = ({ input }: vscode.Tab) => {
    if (input instanceof vscode.TabInputTextDiff) return [input.original, input.modified];
    if (input instanceof vscode.TabInputText) return [input.uri];
    // That of All changes has no stable type, and does not say which files it shows.
    return uri.scheme === SCHEME && !(input instanceof vscode.TabInputWebview) ? [uri] : [];
  };
  const shown = vscode.window.tabGroups.all.flatMap((group) => group.tabs.flatMap(shownBy));
  return shown.some((each) => each.toString() === uri.toString());
}

/** The folder of the builder that a file is in, unless the window has that builder open. */
function otherBuilder(uri: vscode.Uri): string | undefined {
  const builder = uri.scheme === "file" ? /^.*\/\.builders\/[^/]+\//.exec(uri.path)?.[0] : undefined;
  const open = `${vscode.workspace.getWorkspaceFolder(uri)?.uri.path ?? ""}/`;
  return builder && !open.startsWith(builder) ? builder.slice(0, -1) : undefined;
}

/** Another gateway would take the conversation for a new one. */
function choiceKey(): string {
  return `choice ${settings().get<string>("url", "") || settings().get<string>("stateDir", "")}`;
}
