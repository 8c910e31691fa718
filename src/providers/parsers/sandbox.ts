import { type Confined, type Confinement, startConfined } from "../../support/confined/process.ts";
import { DENO_CONFIG, fetchPackages } from "../../support/packages.ts";
import { unreadable } from "./formats.ts";
import type { Job, Parsed, ParserCalls } from "./job.ts";

const MODULE = new URL("./sandboxed/worker.ts", import.meta.url);
const IDLE_MS = 30_000;

export interface SandboxLimits {
  timeout_seconds: number;
  max_memory_mb: number;
}

/** A process that parses one file at a time. It starts on demand, and ends when it has been idle for a while. */
export class Sandbox {
  #child: Confined<ParserCalls> | undefined;
  #idleTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly limits: SandboxLimits) {}

  async parse(job: Job): Promise<Parsed> {
    await fetchLibraries();
    const { timeout_seconds, max_memory_mb } = this.limits;
    clearTimeout(this.#idleTimer);
    if (!this.#child || this.#child.worker.$closed) this.#child = this.#start();
    const { worker, end } = this.#child;
    const tooSlow = `Reading the file takes over ${timeout_seconds} s; split it, or raise parsing.timeout_seconds`;
    const timer = setTimeout(() => end(unreadable(tooSlow)), timeout_seconds * 1000);
    try {
      return await worker.parse(job);
    } finally {
      const residentBytes = await worker.residentBytes().catch(() => Infinity);
      clearTimeout(timer);
      // What one file leaves behind must not count against the next.
      if (residentBytes > max_memory_mb * 2 ** 20 / 2) this.close();
      else this.#idleTimer = setTimeout(() => this.close(), IDLE_MS);
    }
  }

  close(): void {
    clearTimeout(this.#idleTimer);
    this.#child?.end(new Error("The parser was closed"));
  }

  #start(): Confined<ParserCalls> {
    const { max_memory_mb } = this.limits;
    const failure =
      `The file is damaged or takes over ${max_memory_mb} MB to read; split it, or raise parsing.max_memory_mb`;
    const child = startConfined<ParserCalls>(
      confinementOf(MODULE, max_memory_mb),
      {},
      () => child.end(unreadable(failure)),
    );
    return child;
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
export function confinementOf(module: URL, maxMemoryMb: number): Confinement {
  // Deno would not find its configuration by itself in an installed package, which is under node_modules.
  const flags = ["--allow-read", "--allow-env", "--config", DENO_CONFIG];
  // A compiled binary takes no flags.
  const deno = Deno.build.standalone ? null : { command: Deno.execPath(), flags };
  return { module, deno, maxMemoryMb, mayPrint: false };
}
