/** Where the gateway is, and the token for it. */
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { parse } from "smol-toml";
import * as vscode from "vscode";

export interface Address {
  url: string;
  token: string;
}

export const settings = () => vscode.workspace.getConfiguration("patchbay");

/** What `patchbay setup editor` has written into the manifest: itself, and its settings file if that is not the usual. */
export function installedBy(): { program?: string; config?: string } {
  const manifest = vscode.extensions.getExtension("patchbay.patchbay")?.packageJSON as
    { installedBy?: object } | undefined;
  return manifest?.installedBy ?? {};
}

/** A token is kept under its address, so that changing the address can never send it elsewhere. */
export const tokenKey = (url: string) => `token ${url}`;

export function tidyUrl(typed: string): string {
  const text = typed.trim();
  const url = new URL(text.includes("://") ? text : `https://${text}`);
  if (!["http:", "https:"].includes(url.protocol)) throw new Error("Give an address that starts with https://.");
  return url.origin + url.pathname.replace(/(\/api\/v1)?\/*$/, "");
}

export async function findAddress(secrets: vscode.SecretStorage): Promise<Address> {
  const remote = settings().get<string>("url", "");
  if (remote) {
    const url = tidyUrl(remote);
    const token = await secrets.get(tokenKey(url));
    if (!token) throw new Error(`There is no token for ${url}. Run “Patchbay: Connect to Another Machine”.`);
    return { url, token };
  }
  const folder = await stateDir();
  const read = async (name: string) => (await readFile(join(folder, name), "utf8")).trim();
  try {
    return { url: await read("gateway.url"), token: await read("token") };
  } catch {
    throw new Error("No gateway is running on this machine. Run “Patchbay: Start a Gateway”.");
  }
}

export function expandHome(path: string): string {
  return path.trim().replace(/^~(?=$|\/)/, homedir());
}

export async function stateDir(): Promise<string> {
  const chosen =
    settings().get<string>("stateDir", "") || process.env.PATCHBAY_STATE_DIR || (await configuredStateDir());
  return chosen ? expandHome(chosen) : userFolder("XDG_STATE_HOME", ".local/state");
}

async function configuredStateDir(): Promise<string> {
  const path = installedBy().config ?? join(userFolder("XDG_CONFIG_HOME", ".config"), "patchbay.toml");
  const { state_dir } = parse(await readFile(path, "utf8").catch(() => ""));
  return typeof state_dir === "string" ? state_dir : "";
}

function userFolder(variable: string, inHome: string): string {
  return join(process.env[variable] || join(homedir(), inHome), "patchbay");
}
