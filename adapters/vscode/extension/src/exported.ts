/** What `activate` returns. Other extensions share the connection, and never see its token. */
import type * as vscode from "vscode";
import type { Exchanges } from "./exchange";
import type { Gateway } from "./gateway";
import type { Places } from "./places";
import type { Card, Message, Overview } from "./types";

export interface PatchbayApi {
  /** Undefined while no gateway is connected. */
  readonly overview: Overview | undefined;
  readonly onDidChangeOverview: vscode.Event<Overview | undefined>;
  readonly onMessage: vscode.Event<Message>;
  /** The card of a command that only reads, such as `builders`. */
  read(command: string): Promise<Card>;
  /** Sends a prompt or a `!command` to a folder's session, by default the open one's, and gives the last response. */
  send(text: string, folder?: vscode.Uri): Promise<Card>;
}

export function exportedApi(gateway: Gateway, exchanges: Exchanges, places: Places): PatchbayApi {
  return {
    get overview() {
      return gateway.overview;
    },
    onDidChangeOverview: gateway.onOverview,
    onMessage: gateway.onMessage,
    read: (command) => gateway.read(command),
    async send(text, folder) {
      const where = folder ? (await places.open({ folder: folder.path })).conversation : await places.conversation();
      return (await exchanges.run(where, { text }, () => undefined)).card;
    },
  };
}
