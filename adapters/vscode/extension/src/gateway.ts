/** The one connection to `/api/v1`: calls, and an event stream that resumes by itself. */
import { randomUUID } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import * as vscode from "vscode";
import { type Address, findAddress } from "./address";
import type { Accepted, Card, CommandInfo, Message, NewMessage, Overview, Problem, ViewsEvent } from "./types";

/** The side bar's conversation. */
export const EDITOR = "editor";
const THREE_MISSED_HEARTBEATS = 45_000;
const LONGEST_CALL = 120_000;
const SEND_ATTEMPTS = 10;

/** Trying again may help. */
class Unreachable extends Error {}

export const reason = (error: unknown) => (error instanceof Error ? error.message : String(error));

export async function request(address: Address, path: string, options: RequestInit, headers = {}): Promise<Response> {
  const response = await fetch(`${address.url}/api/v1${path}`, {
    ...options,
    headers: { ...headers, Authorization: `Bearer ${address.token}` },
    redirect: "error",
  }).catch(() => {
    throw new Unreachable(`No gateway answers at ${address.url}. Start it, or check the address.`);
  });
  if (response.ok) return response;
  const { error } = (await response.json().catch(() => ({}))) as Partial<Problem>;
  const text = error ?? `${address.url} answered ${response.status}. Check the address.`;
  throw response.status >= 500 ? new Unreachable(text) : new Error(text);
}

export class Gateway implements vscode.Disposable {
  /** Undefined while there is no connection, so that nothing stale is shown. */
  overview: Overview | undefined;
  problem = "";
  commands: CommandInfo[] = [];

  private readonly messages = new vscode.EventEmitter<Message>();
  private readonly overviews = new vscode.EventEmitter<Overview | undefined>();
  private readonly connections = new vscode.EventEmitter<boolean>();
  private readonly changes = new vscode.EventEmitter<(command: string) => boolean>();
  readonly onMessage = this.messages.event;
  readonly onOverview = this.overviews.event;
  readonly onConnection = this.connections.event;
  /** Gives a test for whether what a command shows has changed. */
  readonly onChange = this.changes.event;

  private following = new AbortController();
  private cursor = "";

  constructor(
    private readonly secrets: vscode.SecretStorage,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  connect(): void {
    this.following.abort();
    this.following = new AbortController();
    this.cursor = "";
    this.lose("");
    void this.follow(this.following.signal);
  }

  dispose(): void {
    this.following.abort();
  }

  refresh(): void {
    this.changes.fire(() => true);
  }

  async call<T>(path: string, body?: object): Promise<T> {
    const started = Date.now();
    const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
    const address = await findAddress(this.secrets).catch((error: unknown) => {
      throw new Unreachable(reason(error));
    });
    let outcome = "";
    try {
      const response = await request(address, path, { ...options, signal: AbortSignal.timeout(LONGEST_CALL) });
      outcome = String(response.status);
      return (response.status === 204 ? undefined : await response.json()) as T;
    } catch (error) {
      outcome = reason(error);
      throw error;
    } finally {
      this.log.info(`${body ? "POST" : "GET"} ${path}: ${outcome} (${Date.now() - started} ms)`);
    }
  }

  read(command: string, conversation = EDITOR): Promise<Card> {
    return this.call(`/conversations/${conversation}/card?command=${encodeURIComponent(command)}`);
  }

  /** Returns the cause that its responses carry. It outlasts a restart, and is never acted on twice. */
  async send(conversation: string, message: Partial<NewMessage>): Promise<string> {
    const body = { ...message, id: randomUUID() };
    const attempts = this.overview ? SEND_ATTEMPTS : 1;
    for (let attempt = 1; ; attempt++) {
      try {
        return (await this.call<Accepted>(`/conversations/${conversation}/messages`, body)).cause;
      } catch (error) {
        if (!(error instanceof Unreachable) || attempt >= attempts) throw error;
        await pause(1000);
      }
    }
  }

  private async follow(stopped: AbortSignal): Promise<void> {
    for (let failures = 0; !stopped.aborted; failures++) {
      const problem = await this.listen(stopped, () => (failures = 0)).then(() => "The gateway went away.", reason);
      if (stopped === this.following.signal) this.lose(problem);
      await pause(Math.min(250 * 2 ** failures, 3000));
    }
  }

  private async listen(stopped: AbortSignal, onOpen: () => void): Promise<void> {
    const silence = new AbortController();
    const watchdog = setTimeout(() => silence.abort(), THREE_MISSED_HEARTBEATS);
    let isOpen = false;
    try {
      const address = await findAddress(this.secrets);
      const signal = AbortSignal.any([stopped, silence.signal]);
      this.commands = (await (await request(address, "/commands", { signal })).json()) as CommandInfo[];
      const { body } = await request(address, "/events", { signal }, { "Last-Event-ID": this.cursor });
      isOpen = true;
      const parser = createParser({ onEvent: (event) => this.dispatch(event) });
      for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
        onOpen();
        watchdog.refresh();
        parser.feed(text);
      }
    } catch (error) {
      if (!isOpen) throw error;
      // A stream that breaks says only "terminated" or "aborted".
      this.log.info(`GET /events: ${reason(error)}`);
    } finally {
      clearTimeout(watchdog);
      silence.abort();
    }
  }

  private dispatch({ id, event, data }: EventSourceMessage): void {
    this.cursor = id ?? this.cursor;
    if (event === "message") {
      this.messages.fire(JSON.parse(data) as Message);
    } else if (event === "overview") {
      const isNew = !this.overview;
      this.overview = JSON.parse(data) as Overview;
      this.problem = "";
      if (isNew) this.connections.fire(true);
      this.overviews.fire(this.overview);
    } else if (event === "views") {
      const { commands } = JSON.parse(data) as ViewsEvent;
      this.changes.fire((command) => commands.some((changed) => `${command} `.startsWith(`${changed} `)));
    }
  }

  private lose(problem: string): void {
    if (!this.overview && problem === this.problem) return;
    if (problem) this.log.warn(problem);
    this.overview = undefined;
    this.problem = problem;
    this.connections.fire(false);
    this.overviews.fire(undefined);
  }
}
