// Runs one user's strategy in a confined process, and decides whose fault it is when that ends.

import { type Confined, startConfined } from "../support/confined/process.ts";
import { EverkeepError } from "../support/errors.ts";
import { log } from "../support/log.ts";
import { endsWithin, untilAborted } from "../support/pacing.ts";
import type { Remote } from "../support/rpc.ts";
import type { Runner } from "./runners.ts";
import type { Caller } from "./strategy.ts";
import type { Launch } from "./strategy_file.ts";

/** How long aborted code has to end, and then how long its worker has to show that it is not stuck. */
const GRACE_MS = 500;
const IDLE_MS = 30_000;
/** More than one, so that the innocent do not wait out the timeout of the one at fault. */
const SUSPECTS_AT_ONCE = 3;
const SUSPECT_PAUSE_MS = 1000;

export interface SandboxParts {
  name: string;
  launch(): Launch;
  /** The process may call its functions. */
  server: object;
  /** Aborted when the server stops. */
  closing: AbortSignal;
}

interface Pingable {
  ping(): void;
}

/** The strategy's process ended, or had to be ended, under one or more of its runs. */
class SandboxError extends Error {
  override readonly name = "SandboxError";

  constructor(message: string, readonly wasShared: boolean) {
    super(message);
  }
}

/**
 * A strategy's runs share one process, which starts on demand. If it ends under several, nobody knows which was at
 * fault: none spends a retry, and each is tried again in a process of its own, a few at a time.
 */
export class Sandbox<Calls extends Pingable> implements Runner<Calls> {
  #shared: StrategyProcess<Calls> | undefined;
  readonly #suspects = new Set<string>();
  #suspectsRunning = 0;

  constructor(private readonly parts: SandboxParts) {}

  async use<T>(caller: Caller, work: (worker: Remote<Calls>) => Promise<T>): Promise<T> {
    this.parts.closing.throwIfAborted();
    if (this.#suspects.has(caller.id)) return await this.#useAlone(caller, work);
    if (!this.#shared?.takesWork) this.#shared = new StrategyProcess(this.parts);
    try {
      return await this.#shared.use(caller, work);
    } catch (error) {
      if (!(error instanceof SandboxError && error.wasShared)) throw error;
      this.#suspects.add(caller.id);
      throw tryAgain(error.message, 0);
    }
  }

  /** Ends its process once the runs under way have ended. */
  retire(): void {
    this.#shared?.retire();
  }

  async #useAlone<T>(caller: Caller, work: (worker: Remote<Calls>) => Promise<T>): Promise<T> {
    if (this.#suspectsRunning >= SUSPECTS_AT_ONCE) {
      throw tryAgain("Its process ended under several runs", SUSPECT_PAUSE_MS);
    }
    const own = new StrategyProcess<Calls>(this.parts);
    this.#suspectsRunning++;
    try {
      const result = await own.use(caller, work);
      this.#suspects.delete(caller.id);
      return result;
    } finally {
      this.#suspectsRunning--;
      own.retire();
    }
  }
}

function tryAgain(cause: string, retryAfterMs: number): EverkeepError {
  return new EverkeepError("CAPABILITY_UNAVAILABLE", `${cause}; each is tried again by itself`, { retryAfterMs });
}

class StrategyProcess<Calls extends Pingable> {
  takesWork = true;
  readonly #launch: Launch;
  readonly #child: Confined<Calls>;
  #users = 0;
  /** An attempt is over, but its code has not stopped. */
  #hasStrayCode = false;
  #idleTimer: ReturnType<typeof setTimeout> | undefined;
  readonly #close = (): void => this.#end("The server is stopping");

  constructor(private readonly parts: SandboxParts) {
    this.#launch = parts.launch();
    this.#child = startConfined(this.#launch, parts.server, (what) => this.#fail(`The strategy ${what}`));
    parts.closing.addEventListener("abort", this.#close);
  }

  async use<T>({ signal }: Caller, work: (worker: Remote<Calls>) => Promise<T>): Promise<T> {
    clearTimeout(this.#idleTimer);
    this.#users++;
    const working = work(this.#child.worker);
    try {
      return await untilAborted(signal, working);
    } catch (error) {
      if (signal.aborted) await this.#stop(working);
      throw error;
    } finally {
      this.#users--;
      if (!this.takesWork) this.retire();
      else if (this.#users === 0) this.#idleTimer = setTimeout(() => this.retire(), IDLE_MS);
    }
  }

  retire(): void {
    this.takesWork = false;
    if (this.#users === 0) this.#end("The process is no longer needed");
  }

  /** Code that ignores its signal ends with its process: at once if that is stuck, else after the other runs in it. */
  async #stop(working: Promise<unknown>): Promise<void> {
    if (await endsWithin(GRACE_MS, working.catch(() => {}))) {
      // Another run's timeout may have found the process stuck meanwhile.
      return await working.then(() => {}, (error) => error instanceof SandboxError ? Promise.reject(error) : undefined);
    }
    const isAlone = this.#users === 1 && !this.#hasStrayCode;
    this.takesWork = false;
    this.#hasStrayCode = true;
    if (isAlone || await endsWithin(GRACE_MS, (this.#child.worker as Remote<Pingable>).ping())) return;
    throw this.#fail("The strategy did not answer");
  }

  #fail(message: string): SandboxError {
    const error = new SandboxError(message, this.#users > 1 || this.#hasStrayCode);
    // The rest of the message may quote users' text.
    if (this.#users === 0 && !this.#child.worker.$closed) {
      log.warn`${this.parts.name}, between runs: ${message.split(":")[0]}`;
    }
    this.#end(error);
    return error;
  }

  #end(reason: Error | string): void {
    this.takesWork = false;
    clearTimeout(this.#idleTimer);
    this.parts.closing.removeEventListener("abort", this.#close);
    this.#child.end(typeof reason === "string" ? new Error(reason) : reason);
    this.#launch.cleanUp();
  }
}
