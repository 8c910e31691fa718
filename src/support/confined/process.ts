// Runs a module in a child process, for code that may spin or swell. A worker would not do: Deno cannot end one that is
// busy, and one that runs out of memory takes the server with it.

import { fork, type ForkOptions, spawn } from "node:child_process";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { lowerPriority } from "../pacing.ts";
import { connect, type Remote } from "../rpc.ts";

const MAIN = fileURLToPath(import.meta.resolve("./main.ts"));
/** The exit code that the process is told to use for that. A full heap ends it by a signal. */
const OUT_OF_MEMORY = 86;

export interface Confinement {
  /** It answers calls on `workerData.port`, and finds `argument` beside that. */
  module: URL;
  argument?: string;
  /** The flags grant permissions. Without a Deno, a compiled binary starts itself, with those that it was built with. */
  deno: { command: string; flags: string[] } | null;
  maxMemoryMb: number;
  /** What it prints then goes to the log's stream, since stdout may be speaking MCP. */
  mayPrint: boolean;
}

export interface Confined<Calls extends object> {
  worker: Remote<Calls>;
  /** Kills it, and rejects the calls under way with this error. */
  end(error: Error): void;
}

/** The module may call the functions of `local`. `onFailure` is told what the process did, and has to `end` it. */
export function startConfined<Calls extends object>(
  { module, argument = "", deno, maxMemoryMb, mayPrint }: Confinement,
  local: object,
  onFailure: (what: string) => void,
): Confined<Calls> {
  const args = [module.href, argument, String(maxMemoryMb), String(OUT_OF_MEMORY)];
  const output = mayPrint ? 2 : "ignore";
  const options: ForkOptions = {
    stdio: ["ignore", output, output, "ipc"],
    serialization: "advanced",
    env: { ...process.env, NO_COLOR: "1" },
  };
  // Below the limit, so that garbage is collected before it counts against the module.
  const heap = `--v8-flags=--max-old-space-size=${Math.ceil(maxMemoryMb * 0.75)}`;
  const child = deno
    ? spawn(deno.command, ["run", "--no-prompt", ...deno.flags, heap, MAIN, ...args], options)
    : fork(MAIN, args, options);
  if (child.pid) lowerPriority(child.pid);

  const worker = connect<Calls>(local, {
    post: (message) => child.connected && child.send(message as object, () => {}),
    on: (receive) =>
      child.on("message", ({ message, ending }: { message?: unknown; ending?: string }) => {
        if (ending) onFailure(ending);
        else receive(message);
      }),
  });
  child.on("error", ({ message }) => onFailure(`could not start: ${message}`));
  child.on("exit", (code) => {
    const isOverLimit = code === null || code === OUT_OF_MEMORY;
    onFailure(
      isOverLimit ? `took over ${maxMemoryMb} MB, or was killed; see max_memory_mb` : "could not start; see the log",
    );
  });
  return {
    worker,
    end(error): void {
      worker.$close(error);
      child.kill("SIGKILL");
    },
  };
}
