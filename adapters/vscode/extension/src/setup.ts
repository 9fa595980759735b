/** Starting a gateway here, or connecting to one elsewhere. */
import { existsSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import * as vscode from "vscode";
import { expandHome, settings, tidyUrl, tokenKey } from "./address";
import { type Gateway, request } from "./gateway";
import { inBackground } from "./toasts";
import { loadWalkthroughs, openWalkthrough, tick } from "./walkthrough";

const { Global } = vscode.ConfigurationTarget;
const LOOPBACK = /^http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:|\/|$)/;

export function registerSetUp(context: vscode.ExtensionContext, gateway: Gateway, log: vscode.LogOutputChannel) {
  const { secrets, globalState } = context;
  const commands = {
    start: () => startGateway(secrets, log),
    connect: () => connectElsewhere(gateway, secrets),
    useLocal: () => useLocal(secrets),
    setUp: () => openWalkthrough(`${context.extension.id}#start`),
  };
  const listeners = vscode.Disposable.from(
    offerSetUp(gateway, globalState),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (["url", "stateDir"].some((name) => change.affectsConfiguration(`patchbay.${name}`))) gateway.connect();
    }),
    gateway.onConnection((isUp) => isUp && tick("hasConnected")),
  );
  loadWalkthroughs();
  return Object.assign(listeners, { commands });
}

/** In a terminal, since the first start asks questions. */
export async function startGateway(secrets: vscode.SecretStorage, log: vscode.LogOutputChannel): Promise<void> {
  const shellPath = findProgram() ?? (await locateProgram());
  if (!shellPath) return;
  await useLocal(secrets);
  log.info(`Starting ${shellPath}`);
  const stateDir = settings().get<string>("stateDir", "");
  const env = stateDir ? { PATCHBAY_STATE_DIR: stateDir } : {};
  vscode.window.createTerminal({ name: "Patchbay gateway", shellPath, env }).show();
}

export async function useLocal(secrets: vscode.SecretStorage): Promise<void> {
  const url = settings().get<string>("url", "");
  if (!url) return;
  await settings().update("url", undefined, Global);
  await secrets.delete(tokenKey(tidyUrl(url)));
}

export async function connectElsewhere(gateway: Gateway, secrets: vscode.SecretStorage): Promise<void> {
  const typed = await vscode.window.showInputBox({
    title: "The gateway's address",
    placeHolder: "https://patchbay.example.com",
    value: settings().get<string>("url", ""),
    ignoreFocusOut: true,
    validateInput: problemWithUrl,
  });
  if (!typed) return;
  const url = tidyUrl(typed);
  const pasted = await vscode.window.showInputBox({
    title: `Your token for ${url}`,
    prompt: "Make one there with: patchbay token create PERSON --api",
    password: true,
    ignoreFocusOut: true,
  });
  const token = pasted?.replace(/[^\w-]/g, "");
  if (!token) return;
  await request({ url, token }, "/overview", { signal: AbortSignal.timeout(15_000) });
  await secrets.store(tokenKey(url), token);
  await settings().update("url", url, Global);
  gateway.connect();
}

/** Once, when the first look finds no gateway. */
export function offerSetUp(gateway: Gateway, memory: vscode.Memento): vscode.Disposable {
  const listening = gateway.onConnection((isUp) => {
    if (!isUp && !gateway.problem) return;
    listening.dispose();
    if (!isUp && !memory.get("offered")) inBackground(offer(memory));
  });
  return listening;
}

async function offer(memory: vscode.Memento): Promise<void> {
  await memory.update("offered", true);
  const buttons = [
    { title: "Start One", command: "patchbay.start" },
    { title: "Connect to Another Machine", command: "patchbay.connect" },
  ];
  const chosen = await vscode.window.showInformationMessage("Patchbay found no gateway.", ...buttons);
  if (chosen) await vscode.commands.executeCommand(chosen.command);
}

function problemWithUrl(typed: string): vscode.InputBoxValidationMessage | string | undefined {
  try {
    const url = tidyUrl(typed);
    if (url.startsWith("https:") || LOOPBACK.test(url)) return undefined;
    const message = "Without https, others on the network can read your token.";
    return { message, severity: vscode.InputBoxValidationSeverity.Warning };
  } catch {
    return "Give an address such as https://patchbay.example.com.";
  }
}

function findProgram(): string | undefined {
  const name = expandHome(settings().get<string>("path", "") || "patchbay");
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => resolve(folder, name))
    .find((path) => existsSync(path));
}

async function locateProgram(): Promise<string | undefined> {
  const text = "The patchbay program is not on PATH. After `make run`, it is in .venv/bin of Patchbay's folder.";
  if (!(await vscode.window.showWarningMessage(text, "Locate…"))) return undefined;
  const path = (await vscode.window.showOpenDialog({ title: "The patchbay program" }))?.[0]?.fsPath;
  if (path) await settings().update("path", path, Global);
  return path;
}
