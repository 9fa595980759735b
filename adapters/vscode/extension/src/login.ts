/** Leading an owner through an agent's login. The gateway says what to ask, and nothing of it is kept here. */
import * as vscode from "vscode";
import type { components } from "../generated/api";
import { offerShell } from "./actions";
import { findAddress } from "./address";
import { plain } from "./cards";
import { type Gateway, request } from "./gateway";
import { openChat } from "./model";
import { toastText } from "./toasts";
import { tick } from "./walkthrough";

type Schemas = components["schemas"];
type Agent = Schemas["Choice"];
type Method = Schemas["LoginMethod"];
type State = Schemas["LoginState"];

/** The person pressed Escape or Cancel. */
class BackedOut extends Error {}

function given<T>(answer: T | undefined): T {
  if (answer === undefined) throw new BackedOut();
  return answer;
}

export class Login {
  constructor(
    private readonly gateway: Gateway,
    private readonly secrets: vscode.SecretStorage,
  ) {}

  /** After a start: only an agent that needs it gets a login, and then the chat opens. */
  async ensure(): Promise<void> {
    const [agent] = await this.gateway.call<Agent[]>("/login/agents");
    const news = agent ? await calmly(async () => this.settle(agent, await this.check(agent))) : "";
    if (news === undefined) return;
    await openChat();
    // A notification would cover the chat's box.
    vscode.window.setStatusBarMessage(`$(check) ${news} Write your prompt in the chat.`, 30_000);
  }

  async choose(): Promise<void> {
    const agents = await this.gateway.call<Agent[]>("/login/agents");
    if (!agents.length) throw new Error("No agent of this gateway takes a login from here. Log in to it directly.");
    const news = await calmly(async () => {
      const agent = await pick("Which agent?", agents, ({ description }) => description);
      return this.settle(agent, await this.logIn(agent));
    });
    if (news && (await vscode.window.showInformationMessage(`Logged in. ${news}`, "Open Chat"))) await openChat();
  }

  /** Goes on until the login works, and returns what shows that. Undefined if that cannot be told now. */
  private async settle(agent: Agent, { state, text }: State): Promise<string | undefined> {
    if (state === "works") {
      tick("hasLoggedIn");
      return toastText(text);
    }
    if (state === "unknown") return void vscode.window.showWarningMessage(toastText(text));
    await tell(`${agent.description} needs a login`, plain(text), "Log In");
    return this.settle(agent, await this.logIn(agent));
  }

  private async logIn(agent: Agent): Promise<State> {
    const methods = await this.wait<Method[]>(`Asking ${agent.description}`, `/login/methods?${query(agent)}`);
    if (!methods.length) throw new Error(`${agent.description} names no way to log in. See its own manual.`);
    const providers = [...new Set(methods.map(({ provider }) => provider))];
    const provider = await pick("Log in to which provider?", providers, String);
    const offered = methods.filter((each) => each.provider === provider);
    const method = await pick(`How do you log in to ${provider}?`, offered, ({ label }) => label);
    const chosen = { agent: agent.name, method: method.id };
    const answers = await answersTo(method);
    const secret = method.takes_key ? await askSecret(`Your key for ${provider}`, agent) : "";
    const step = await this.wait<Schemas["LoginStep"]>("Logging in", "/login/begin", { ...chosen, answers, secret });

    if (step.then === "check") return this.leaveItToThem(agent, step);
    if (step.url) {
      await tell(`Log in at ${new URL(step.url).host}`, plain(step.text), "Open the Browser");
      // As a Uri it would be encoded afresh, which changes the address that the provider returns to.
      await vscode.env.openExternal(step.url as unknown as vscode.Uri);
    }
    const code = step.then === "code" ? await askSecret(`The code from ${provider}`, agent) : "";
    const title = step.text && !code ? toastText(step.text) : "Trying the login";
    return this.wait(title, "/login/finish", { ...chosen, secret: code });
  }

  private async leaveItToThem(agent: Agent, { text, command }: Schemas["LoginStep"]): Promise<State> {
    const detail = `${plain(text)}\n\n${command}`.trim();
    await tell(`Log in to ${agent.description}`, detail, command ? "Type It in a Terminal" : "OK");
    if (!command) throw new BackedOut();
    offerShell(command);
    given(await vscode.window.showInformationMessage("Run that line, and then have it tried.", "Try the Login"));
    return this.check(agent);
  }

  private check(agent: Agent): Promise<State> {
    return this.wait(`Trying ${agent.description}'s login`, `/login/check?${query(agent)}`, {});
  }

  /** A call that can take as long as a person does in the browser, and that they can cancel. */
  private async wait<T>(title: string, path: string, body?: object): Promise<T> {
    const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
    return vscode.window.withProgress(options, async (_, cancelled) => {
      const leaving = new AbortController();
      cancelled.onCancellationRequested(() => leaving.abort());
      const sent = { signal: leaving.signal, ...(body && { method: "POST", body: JSON.stringify(body) }) };
      const response = await request(await findAddress(this.secrets), path, sent).catch((error: unknown) => {
        throw leaving.signal.aborted ? new BackedOut() : error;
      });
      return (await response.json()) as T;
    });
  }
}

const query = (agent: Agent) => `agent=${encodeURIComponent(agent.name)}`;

async function calmly<T>(work: () => Promise<T>): Promise<T | undefined> {
  return work().catch((error: unknown) => {
    if (!(error instanceof BackedOut)) throw error;
    vscode.window.setStatusBarMessage("To log in later, run “Patchbay: Log the Agent In”.", 15_000);
    return undefined;
  });
}

async function tell(message: string, detail: string, button: string): Promise<void> {
  given(await vscode.window.showInformationMessage(message, { modal: true, detail }, button));
}

/** With only one to choose from, it asks nothing. */
async function pick<T>(title: string, choices: T[], label: (choice: T) => string): Promise<T> {
  if (choices.length === 1) return given(choices[0]);
  const items = choices.map((choice) => ({ label: label(choice), choice }));
  return given(await vscode.window.showQuickPick(items, { title, ignoreFocusOut: true })).choice;
}

async function answersTo({ questions }: Method): Promise<Record<string, string>> {
  const answers: Record<string, string> = {};
  for (const { name, text: title, example, options, only_if } of questions) {
    if (only_if && (answers[only_if.name] === only_if.value) !== only_if.is_equal) continue;
    answers[name] = options.length
      ? (await pick(title, options, ({ label }) => label)).value
      : given(await vscode.window.showInputBox({ title, placeHolder: example, ignoreFocusOut: true }));
  }
  return answers;
}

async function askSecret(title: string, agent: Agent): Promise<string> {
  const prompt = `It goes to ${agent.description}, and Patchbay does not keep it.`;
  const validateInput = (typed: string) => (typed.trim() ? undefined : "Paste it here.");
  return given(
    await vscode.window.showInputBox({ title, prompt, validateInput, password: true, ignoreFocusOut: true }),
  );
}
