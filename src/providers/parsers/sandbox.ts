import { type ChildProcess, fork, type ForkOptions, spawn } from "node:child_process";
import { fileURLToPath } from "node:url";
import { DENO_CONFIG, fetchPackages } from "../../support/packages.ts";
import { lowerPriority } from "../../support/priority.ts";
import { unreadable } from "./formats.ts";
import type { Job, Parsed, Reply } from "./job.ts";

const ENTRY = fileURLToPath(import.meta.resolve("./sandboxed/main.ts"));
const IDLE_MS = 30_000;

export interface SandboxLimits {
  timeout_seconds: number;
  max_memory_mb: number;
}

/**
 * A process that parses one file at a time. A worker would not do: it cannot be given a memory limit, and takes
 * the server with it when it runs out. The process starts on demand and ends when it has been idle for a while.
 */
export class Sandbox {
  #child: ChildProcess | undefined;
  #idleTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly limits: SandboxLimits) {}

  async parse(job: Job): Promise<Parsed> {
    await fetchLibraries();
    const { timeout_seconds, max_memory_mb } = this.limits;
    clearTimeout(this.#idleTimer);
    const child = this.#child?.connected ? this.#child : this.#child = startConfined(ENTRY, max_memory_mb);
    const { promise, resolve, reject } = Promise.withResolvers<Reply>();
    const onExit = (): void =>
      reject(
        unreadable(
          `The file is damaged or takes over ${max_memory_mb} MB to read; split it, or raise parsing.max_memory_mb`,
        ),
      );
    const timer = setTimeout(
      () =>
        reject(
          unreadable(`Reading the file takes over ${timeout_seconds} s; split it, or raise parsing.timeout_seconds`),
        ),
      timeout_seconds * 1000,
    );
    child.once("message", resolve).once("exit", onExit).send(job);
    const outcome = await promise.catch((error) => {
      this.close();
      throw error;
    }).finally(() => {
      clearTimeout(timer);
      child.off("exit", onExit);
    });
    // What one file leaves behind must not count against the next.
    if (outcome.residentBytes > max_memory_mb * 2 ** 20 / 2) this.close();
    else this.#idleTimer = setTimeout(() => this.close(), IDLE_MS);
    if ("refusal" in outcome) throw unreadable(outcome.refusal);
    return outcome.parsed;
  }

  close(): void {
    clearTimeout(this.#idleTimer);
    this.#child?.kill("SIGKILL");
    this.#child = undefined;
  }
}

let librariesFetched: Promise<void> | undefined;

/** Left to the process, the download would count against the first file's time, and its failure against the file. */
function fetchLibraries(): Promise<void> {
  return librariesFetched ??= fetchPackages("attachments", import.meta.resolve("./sandboxed")).catch((error) => {
    librariesFetched = undefined;
    throw error;
  });
}

/** It may not use the network, write or run programs, so no file can make it fetch or change anything. */
export function startConfined(entry: string, maxMemoryMb: number): ChildProcess {
  const limit = String(maxMemoryMb);
  // Below the limit, so that garbage is collected before it counts against the file.
  const heapMb = Math.ceil(maxMemoryMb * 0.75);
  const options: ForkOptions = { stdio: ["ignore", "ignore", "ignore", "ipc"], serialization: "advanced" };
  const flags = ["--no-prompt", "--allow-read", "--allow-env", `--v8-flags=--max-old-space-size=${heapMb}`];
  // Deno would not find it by itself in an installed package, which is under node_modules.
  flags.push("--config", DENO_CONFIG);
  // A compiled binary takes no flags: its children have the permissions that it was built with.
  const child = Deno.build.standalone
    ? fork(entry, [limit], options)
    : spawn(Deno.execPath(), ["run", ...flags, entry, limit], options);
  if (child.pid) lowerPriority(child.pid);
  // A broken pipe means that it has ended, which `exit` reports.
  return child.on("error", () => {});
}
