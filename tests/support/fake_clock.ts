import type { Clock } from "../../src/support/clock.ts";

/** Runs with real time, and can also jump ahead, firing the timers that it passes. */
export class JumpingClock implements Clock {
  #offset = 0;
  readonly #timers = new Set<{ dueAt: number; fire(): void }>();

  now() {
    return Date.now() + this.#offset;
  }

  after(ms: number, action: () => void) {
    const cancel = () => {
      clearTimeout(real);
      this.#timers.delete(timer);
    };
    const timer = { dueAt: this.now() + ms, fire: () => (cancel(), action()) };
    const real = setTimeout(timer.fire, ms);
    this.#timers.add(timer);
    return cancel;
  }

  jump(ms: number) {
    this.#offset += ms;
    for (const timer of [...this.#timers]) if (timer.dueAt <= this.now()) timer.fire();
  }
}
