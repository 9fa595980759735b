/** This machine's gateway, as a background process that all windows share and that outlives them. */
import * as vscode from "vscode";
import { settings, stateDir } from "./address";
import { askForFolder } from "./folder";
import type { Gateway } from "./gateway";
import { Program } from "./program";
import { tail } from "./tail";
import { setContext, toastText } from "./toasts";

/** What `patchbay start --plan` prints. */
interface Plan {
  state: "running" | "stopped" | "died";
  state_dir: string;
  log: string;
  workspace: string;
  workspace_is_here: boolean;
  installs: string[];
}

const STARTED_HERE = "startedHere";
const REVIVE_AT_MOST_EVERY = 60_000;
const { Notification, Window } = vscode.ProgressLocation;

export class LocalGateway implements vscode.Disposable {
  private working: Promise<unknown> = Promise.resolve();
  private revivedAt = 0;
  private following: vscode.Disposable | undefined;

  constructor(
    private readonly gateway: Gateway,
    private readonly memory: vscode.Memento,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** Whether it is ours to keep running: it was started from the editor, and not stopped there. */
  get isKept(): boolean {
    return (
      this.memory.get<boolean>(STARTED_HERE, false) &&
      settings().get<boolean>("autoStart", true) &&
      !settings().get("url")
    );
  }

  dispose(): void {
    this.following?.dispose();
  }

  /** Whether one runs now. It does not if the person backed out. */
  start(location = Notification): Promise<boolean | undefined> {
    return this.withPlan(async (program, plan) => {
      if (plan.state === "running") return this.connect(plan);
      const folder = plan.workspace ? "" : await askForFolder("", plan.workspace_is_here);
      return folder !== undefined && (await agreesTo(plan)) && this.launch(program, plan, folder, location);
    });
  }

  /** Replaces one that died. One that someone stopped, here or elsewhere, stays so. */
  async revive(): Promise<void> {
    await this.withPlan(async (program, plan) => {
      if (plan.state !== "died" || plan.installs.length) return;
      if (Date.now() - this.revivedAt < REVIVE_AT_MOST_EVERY) {
        throw new Error("The gateway has died again. Its output may say why. Then run “Patchbay: Start a Gateway”.");
      }
      this.revivedAt = Date.now();
      await this.launch(program, plan, "", Window);
    });
  }

  async stop(): Promise<void> {
    requireLocal();
    if (this.gateway.overview?.working && !(await confirm("Stop the gateway?", this.whatIsCutOff(), "Stop"))) return;
    await this.memory.update(STARTED_HERE, false);
    await this.withProgram(async (program) => void vscode.window.showInformationMessage(await halt(program)));
  }

  async chooseFolder(): Promise<void> {
    requireLocal();
    await this.withPlan(async (program, plan) => {
      const folder = await askForFolder(plan.workspace, plan.workspace_is_here);
      const isRunning = plan.state === "running";
      if (!folder || (isRunning && folder === plan.workspace) || !(await agreesTo(plan))) return;
      if (isRunning) {
        const detail = `New sessions then start in ${folder}. ${this.whatIsCutOff()}`;
        if (!(await confirm("Restart the gateway?", detail, "Restart"))) return;
        await halt(program);
      }
      await this.launch(program, plan, folder, Notification);
    });
  }

  private whatIsCutOff(): string {
    return this.gateway.overview?.working ? "The agent is at work, and that is cut off." : "";
  }

  private async launch(program: Program, plan: Plan, folder: string, location: vscode.ProgressLocation) {
    const words = ["start", ...(folder ? [`--workspace=${folder}`] : []), ...(plan.installs.length ? ["--yes"] : [])];
    setContext("starting", true);
    try {
      await vscode.window.withProgress({ location, title: "Starting Patchbay", cancellable: true }, (bar, cancelled) =>
        program.run(words, { cancelled, onLine: (message) => bar.report({ message }) }),
      );
    } catch (error) {
      if (error instanceof vscode.CancellationError) return false;
      throw error;
    } finally {
      setContext("starting", false);
    }
    await this.memory.update(STARTED_HERE, true);
    return this.connect(plan);
  }

  private async connect(plan: Plan): Promise<true> {
    // It can be named where we do not look, as in a `.env`.
    if (plan.state_dir !== (await stateDir())) {
      await settings().update("stateDir", plan.state_dir, vscode.ConfigurationTarget.Global);
    }
    this.following ??= tail(plan.log, this.log);
    return true;
  }

  private withPlan<T>(work: (program: Program, plan: Plan) => Promise<T>): Promise<T | undefined> {
    return this.withProgram(async (program) => {
      const printed = await vscode.window.withProgress({ location: Window, title: "Looking at Patchbay" }, () =>
        program.run(["start", "--plan"]),
      );
      return work(program, JSON.parse(printed.slice(printed.lastIndexOf("\n") + 1)) as Plan);
    });
  }

  /** One thing at a time, so that a second press finds what the first has done. */
  private async withProgram<T>(work: (program: Program) => Promise<T>): Promise<T | undefined> {
    const program = await Program.find(this.log);
    if (!program) return undefined;
    const done = this.working.then(() => work(program));
    this.working = done.catch(() => undefined);
    return done;
  }
}

function requireLocal(): void {
  if (settings().get("url")) throw new Error("This window uses another machine's gateway. Do that on that machine.");
}

function halt(program: Program): Thenable<string> {
  return vscode.window.withProgress({ location: Notification, title: "Stopping Patchbay" }, async () =>
    toastText(await program.run(["stop"])),
  );
}

async function agreesTo({ installs }: Plan): Promise<boolean> {
  return !installs.length || confirm("Install what Patchbay needs?", installs.join("\n\n"), "Install");
}

async function confirm(question: string, detail: string, button: string): Promise<boolean> {
  return Boolean(await vscode.window.showInformationMessage(question, { modal: true, detail }, button));
}
