// node build-apart.mjs PACKAGE LICENCE
// Builds the extension in a temporary copy, since an installation may be read-only. It needs only Node.js and npm.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const EXTENSION = "adapters/vscode/extension";
const SOURCES = [EXTENSION, "gateway/web/dashboard/page"];
const MADE = ["node_modules", "generated", "build"];

const [target, licence] = process.argv.slice(2).map((path) => resolve(path));
const root = fileURLToPath(new URL("../../..", import.meta.url));
const copy = mkdtempSync(join(tmpdir(), "patchbay-"));
const succeeds = (program, ...words) =>
  spawnSync(program, words, { cwd: join(copy, EXTENSION), stdio: "inherit" }).status === 0;

try {
  const filter = (path) => !MADE.includes(basename(path));
  for (const folder of SOURCES) cpSync(join(root, folder), join(copy, folder), { recursive: true, filter });
  cpSync(licence, join(copy, "LICENSE"));
  // With no registry in reach, npm's retries would take minutes.
  const isBuilt =
    succeeds("npm", "ci", "--include=dev", "--prefer-offline", "--fetch-retries=0", "--loglevel=error") &&
    succeeds(process.execPath, "package.mjs", target);
  process.exitCode = isBuilt ? 0 : 1;
} finally {
  rmSync(copy, { recursive: true, force: true });
}
