/** What a person attached in the Chat view, as the files of a message. */
import { posix } from "node:path";
import * as vscode from "vscode";
import { MOST_MEGABYTES, tooLarge } from "./cards";
import { linesOf } from "./places";
import type { Attached } from "./types";

/** What VS Code adds by itself: the open file, and instructions for its own agent. */
const UNASKED = /^vscode\.(implicit|instructions|customizations|prompt\.instructions)/;

/** A pasted image. The stable typings leave its type out. */
interface Picture {
  mimeType: string;
  data(): Thenable<Uint8Array>;
  reference?: vscode.Uri;
}

/** Throws if any of them cannot be sent, since the prompt would make no sense without it. */
export function attachedTo({ references }: vscode.ChatRequest): Promise<Attached[]> {
  return Promise.all(
    references.filter(({ id }) => !UNASKED.test(id)).map(({ value }, index) => read(value, index + 1)),
  );
}

async function read(value: unknown, number: number): Promise<Attached> {
  if (typeof value === "string") return file(`attached-${number}.txt`, Buffer.from(value));
  if (value instanceof vscode.Uri) return file(posix.basename(value.path), await contentOf(value));
  if (value instanceof vscode.Location) {
    const { name, ext } = posix.parse(value.uri.path);
    const text = (await vscode.workspace.openTextDocument(value.uri)).getText(value.range);
    return file(`${name}-lines-${linesOf(value.range).join("-")}${ext}`, Buffer.from(text));
  }
  if (!isPicture(value)) throw new Error("Nothing was sent. Attach only files, selections and images.");
  const name = posix.basename(value.reference?.path ?? `pasted-${number}.${value.mimeType.split("/")[1] ?? "png"}`);
  return file(name, await value.data(), value.mimeType);
}

/** As the editor shows it, saved or not. */
async function contentOf(uri: vscode.Uri): Promise<Uint8Array> {
  const open = vscode.workspace.textDocuments.find((each) => each.uri.toString() === uri.toString());
  if (open?.isDirty || open?.isUntitled) return Buffer.from(open.getText());
  const { type, size } = await vscode.workspace.fs.stat(uri);
  if (type & vscode.FileType.Directory)
    throw new Error("Nothing was sent. Name a folder in words, or attach its files.");
  if (size > MOST_MEGABYTES * 2 ** 20) throw new Error(tooLarge);
  return vscode.workspace.fs.readFile(uri);
}

/** The gateway tells a file's type by its content. */
function file(name: string, bytes: Uint8Array, mime = "application/octet-stream"): Attached {
  return { name, mime, content: Buffer.from(bytes).toString("base64") };
}

function isPicture(value: unknown): value is Picture {
  return typeof (value as Partial<Picture> | undefined)?.data === "function";
}
