import type { Clock } from "./clock.ts";
import { messageOf } from "./errors.ts";
import { log } from "./log.ts";

/** Background work that runs every so often and when woken, never twice at once. A failure waits for the next turn. */
export class Routine {
  #running: Promise<void> | null = null;
  #wokenMeanwhile = false;
  #started = false;
  #problem: string | null = null;
  #cancelTimer = (): void => {};

  constructor(
    private readonly name: string,
    private readonly clock: Clock,
    private readonly everyMs: number,
    private readonly work: () => Promise<void>,
  ) {}

  get stopped(): boolean {
    return !this.#started;
  }

  /** Disposing of the result stops it. */
  start(): AsyncDisposable {
    this.#started = true;
    this.wake();
    return { [Symbol.asyncDispose]: () => this.stop() };
  }

  wake(): void {
    if (!this.#started) return;
    this.#wokenMeanwhile = true;
    this.#running ??= this.#loop();
  }

  /** Resolves when the turn under way, if any, has ended. */
  async idle(): Promise<void> {
    await this.#running;
  }

  stop(): Promise<void> {
    this.#started = false;
    this.#cancelTimer();
    return this.idle();
  }

  async #loop(): Promise<void> {
    this.#cancelTimer();
    while (this.#wokenMeanwhile && this.#started) {
      this.#wokenMeanwhile = false;
      const problem = await this.work().then(() => null, messageOf);
      // A lasting cause is logged once.
      if (problem !== null && problem !== this.#problem) log.error`${this.name} failed and will run again: ${problem}`;
      this.#problem = problem;
    }
    this.#running = null;
    if (this.#started) this.#cancelTimer = this.clock.after(this.everyMs, () => this.wake());
  }
}
