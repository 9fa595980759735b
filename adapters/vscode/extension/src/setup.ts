/** Getting to a first prompt: starting a gateway here and logging its agent in, or connecting to one elsewhere. */
import * as vscode from "vscode";
import { settings, tidyUrl, tokenKey } from "./address";
import { type Gateway, request } from "./gateway";
import { LocalGateway } from "./local";
import { Login } from "./login";
import { inBackground } from "./toasts";
import { loadWalkthroughs, openWalkthrough, tick } from "./walkthrough";

const { Global } = vscode.ConfigurationTarget;
const LOOPBACK = /^http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:|\/|$)/;

export function registerSetUp(context: vscode.ExtensionContext, gateway: Gateway, log: vscode.LogOutputChannel) {
  const { secrets, globalState } = context;
  const local = new LocalGateway(gateway, globalState, log);
  const login = new Login(gateway, secrets);
  const start = async () => {
    if (!(await local.start())) return;
    await useLocal(secrets);
    if (!gateway.overview) gateway.connect(); // sooner than it would by itself
    await login.ensure();
  };
  const commands = {
    start,
    stopGateway: () => local.stop(),
    chooseFolder: () => local.chooseFolder(),
    logIn: () => (gateway.overview || settings().get("url") ? login.choose() : start()),
    connect: () => connectElsewhere(gateway, secrets),
    useLocal: () => useLocal(secrets),
    setUp: () => openWalkthrough(`${context.extension.id}#start`),
  };
  const listeners = vscode.Disposable.from(
    local,
    whenThereIsNone(gateway, local, globalState),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (["url", "stateDir"].some((name) => change.affectsConfiguration(`patchbay.${name}`))) gateway.connect();
    }),
    gateway.onConnection((isUp) => isUp && tick("hasConnected")),
    gateway.onMessage(({ card }) => card.kind === "answer" && tick("hasLoggedIn")),
  );
  loadWalkthroughs();
  return Object.assign(listeners, { commands });
}

async function useLocal(secrets: vscode.SecretStorage): Promise<void> {
  const url = settings().get<string>("url", "");
  if (!url) return;
  await settings().update("url", undefined, Global);
  await secrets.delete(tokenKey(tidyUrl(url)));
}

async function connectElsewhere(gateway: Gateway, secrets: vscode.SecretStorage): Promise<void> {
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

/** When a window opens, it starts the one that it keeps, or else offers one, once. Later it replaces one that died. */
function whenThereIsNone(gateway: Gateway, local: LocalGateway, memory: vscode.Memento): vscode.Disposable {
  let hasLooked = false;
  let wasUp = false;
  return gateway.onConnection((isUp) => {
    if (!isUp && !gateway.problem) return;
    if (!isUp && local.isKept) {
      if (wasUp) inBackground(local.revive());
      else if (!hasLooked) inBackground(local.start(vscode.ProgressLocation.Window));
    } else if (!isUp && !hasLooked && !memory.get("offered")) {
      inBackground(offer(memory));
    }
    [hasLooked, wasUp] = [true, isUp];
  });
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
