// Runs inside OpenCode before its own code does. The password answers permission requests, so no command may learn it.
// It comes on stdin, since /proc shows the environment that a process began with, and is a variable only until the
// server has read it. Without this script, the server keeps the other password that it was started with.
const variable = process.env.PASSWORD_VARIABLE;

if (variable && Bun.main.includes("$bunfs") && process.argv.includes("serve")) {
  if (process.platform === "linux") {
    const PR_SET_DUMPABLE = 4; // off, no other process may trace this one or read its memory
    const libc = require("bun:ffi").dlopen("libc.so.6", { prctl: { args: ["int", "u64"], returns: "int" } });
    if (libc.symbols.prctl(PR_SET_DUMPABLE, 0)) throw new Error("Cannot keep this process's memory private");
  }
  const password = require("node:fs").readFileSync(0, "utf8").replace(/\n$/, "");
  if (!password) throw new Error("No password came on stdin");
  process.env[variable] = password;
  delete process.env.PASSWORD_VARIABLE;
  delete process.env.BUN_INSPECT_PRELOAD;

  const log = console.log;
  log("The password was taken from stdin.");
  console.log = (...words) => {
    if (String(words[0]).includes("listening on")) {
      delete process.env[variable];
      console.log = log;
    }
    log(...words);
  };
}
