/** Finding the `patchbay` program, and running its commands with no terminal. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, resolve } from "node:path";
import { createInterface } from "node:readline";
import * as vscode from "vscode";
import { expandHome, installedBy, settings } from "./address";
import { reason } from "./gateway";

/** The agent's commands inherit the gateway's variables, and these would turn an Electron app into Node.js. */
const OF_THE_EDITOR = /^(VSCODE|ELECTRON)_/;

interface Running {
  onLine?: (line: string) => void;
  cancelled?: vscode.CancellationToken;
}

export class Program {
  private constructor(
    private readonly path: string,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** Undefined if it is missing, and the person does not say where it is. */
  static async find(log: vscode.LogOutputChannel): Promise<Program | undefined> {
    const chosen = expandHome(settings().get<string>("path", ""));
    const names = chosen ? [chosen] : [installedBy().program ?? "patchbay", "patchbay"];
    const folders = (process.env.PATH ?? "").split(delimiter);
    const candidates = names.flatMap((name) => folders.map((folder) => resolve(homedir(), folder, name)));
    const path = candidates.find((each) => existsSync(each)) ?? (await locate(names[0] ?? ""));
    return path ? new Program(path, log) : undefined;
  }

  /** Returns what it printed. If it fails, the error has its own words. */
  async run(words: string[], { onLine, cancelled }: Running = {}): Promise<string> {
    const { config } = installedBy();
    const all = config ? [...words, "--config", config] : words;
    this.log.info([this.path, ...all].join(" "));
    // In a group of its own, so that Cancel also reaches the package manager that it runs.
    const child = spawn(this.path, all, {
      cwd: homedir(),
      env: environment(),
      detached: true,
      stdio: ["ignore", "pipe", "pipe"],
    });
    const printed: string[] = [];
    const errors: string[] = [];
    child.stdout.setEncoding("utf8").on("data", (text: string) => onLine?.(text.trim().split("\n").at(-1) ?? ""));
    createInterface(child.stdout).on("line", (line) => {
      printed.push(line);
      this.log.info(line);
    });
    createInterface(child.stderr).on("line", (line) => {
      errors.push(line);
      this.log.error(line);
    });
    const listening = cancelled?.onCancellationRequested(() => child.pid && process.kill(-child.pid, "SIGINT"));
    await once(child, "close")
      .catch((error: unknown) => {
        throw new Error(`Cannot run \`${this.path}\`: ${reason(error)}. Correct the setting \`patchbay.path\`.`);
      })
      .finally(() => void listening?.dispose());
    if (child.exitCode === 0) return printed.join("\n");
    if (cancelled?.isCancellationRequested) throw new vscode.CancellationError();
    const said = errors.slice(-10).join("\n");
    throw new Error(said.replace(/^Error: /m, "") || `\`${this.path}\` failed. Install Patchbay again.`);
  }
}

function environment(): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !OF_THE_EDITOR.test(name));
  const stateDir = settings().get<string>("stateDir", "");
  return { ...Object.fromEntries(inherited), ...(stateDir && { PATCHBAY_STATE_DIR: stateDir }) };
}

async function locate(missing: string): Promise<string | undefined> {
  const text = `There is no program ${missing}. Say where it is, or run “patchbay setup editor” again.`;
  if (!(await vscode.window.showWarningMessage(text, "Locate…"))) return undefined;
  const path = (await vscode.window.showOpenDialog({ title: "The patchbay program" }))?.[0]?.fsPath;
  if (path) await settings().update("path", path, vscode.ConfigurationTarget.Global);
  return path;
}
