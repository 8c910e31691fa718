/** Time and timers, passed inward so that tests can move them. */
export interface Clock {
  now(): number;
  /** Calls `action` once after `ms`. The returned function cancels it. */
  after(ms: number, action: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, action): () => void {
    const timer = setTimeout(action, ms);
    return () => clearTimeout(timer);
  },
};
