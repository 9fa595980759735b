import { createReadStream, stat, unwatchFile, watchFile, type Stats } from "node:fs";
import { createInterface } from "node:readline";
import * as vscode from "vscode";

/** Copies a file's lines to the output channel, from its start and as it grows or is begun again. */
export function tail(path: string, log: vscode.LogOutputChannel): vscode.Disposable {
  let start = 0;
  const copy = ({ size, ino }: Stats, before?: Stats) => {
    if (size < start || (before && before.ino !== ino)) start = 0;
    if (size === start) return;
    createInterface(createReadStream(path, { start, end: size - 1 }))
      .on("line", (line) => log.info(`gateway: ${line}`))
      .on("error", () => undefined);
    start = size;
  };
  watchFile(path, { interval: 1000 }, copy);
  stat(path, (error, stats) => error ?? copy(stats));
  return new vscode.Disposable(() => unwatchFile(path, copy));
}
