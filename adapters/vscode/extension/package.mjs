// Bundles the extension into build/, and packs that folder. gateway/cli/extension.py then adds its slash commands.
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const { devDependencies, scripts, prettier, ...manifest } = JSON.parse(readFileSync("package.json", "utf8"));

rmSync("build", { recursive: true, force: true });
cpSync("media", "build/media", { recursive: true });
cpSync("../../../LICENSE", "build/LICENSE.txt");
writeFileSync("build/package.json", JSON.stringify({ ...manifest, files: ["*.js", "*.css", "*.txt", "media"] }));
const shared = { bundle: true, minify: true, outdir: "build" };
await build({ ...shared, entryPoints: ["src/extension.ts"], platform: "node", external: ["vscode"] });
await build({ ...shared, entryPoints: ["panel/panel.ts", "panel/panel.css"] });
await createVSIX({ cwd: "build", packagePath: process.argv[2], dependencies: false, allowMissingRepository: true });
