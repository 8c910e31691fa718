import type { Clock } from "../../support/clock.ts";

/** Runs with real time, and can also jump ahead, firing the timers that it passes. */
export class JumpingClock implements Clock {
  #offset = 0;
  readonly #timers = new Set<{ dueAt: number; fire(): void }>();

  now(): number {
    return Date.now() + this.#offset;
  }

  after(ms: number, action: () => void): () => void {
    const cancel = (): void => {
      clearTimeout(real);
      this.#timers.delete(timer);
    };
    const timer = { dueAt: this.now() + ms, fire: (): void => (cancel(), action()) };
    const real = setTimeout(timer.fire, ms);
    this.#timers.add(timer);
    return cancel;
  }

  jump(ms: number): void {
    this.#offset += ms;
    for (const timer of [...this.#timers]) if (timer.dueAt <= this.now()) timer.fire();
  }
}
