import type { Evidence } from "../ranking/evidence.ts";
import type { Candidate } from "../ranking/shortlist.ts";
import { INTENT_SIGNALS } from "./intent.ts";
import { MANNER_SIGNALS } from "./manner.ts";
import { MEANING_SIGNALS } from "./meaning.ts";
import { RULE_SIGNALS } from "./rules.ts";
import { type Level, LEVELS, type Signals } from "./signal.ts";
import { WORD_SIGNALS } from "./words.ts";

export { type Level, LEVELS };

/** The signals whose weights are fitted. */
const FITTED: Signals = { ...WORD_SIGNALS, ...MEANING_SIGNALS, ...INTENT_SIGNALS, ...MANNER_SIGNALS };
const ALL: Signals = { ...FITTED, ...RULE_SIGNALS };

export function fittedSignalsAt(level: Level): string[] {
  return Object.keys(FITTED).filter((name) => LEVELS.indexOf(FITTED[name].needs ?? "words") <= LEVELS.indexOf(level));
}

export function levelOf({ vector, probes }: Evidence): Level {
  return !vector ? "words" : probes.length === 0 ? "vectors" : "word_vectors";
}

/** The value of each named signal for each candidate: one run of `candidates.length` values a signal. */
export function measure(names: readonly string[], evidence: Evidence, candidates: readonly Candidate[]): Float32Array {
  const { length } = candidates;
  const values = new Float32Array(names.length * length);
  names.forEach((name, position) => {
    const { measure, messagesOnly, against } = ALL[name];
    const run = values.subarray(position * length, (position + 1) * length);
    const read = measure(evidence, candidates);
    if (typeof read !== "function") return void run.fill(Number(read));
    let best = -Infinity;
    for (let at = 0; at < length; at++) {
      const { item } = candidates[at];
      run[at] = messagesOnly && !item.role ? NaN : +read(item);
      if (run[at] > best) best = run[at];
    }
    if (against === "best") { for (let at = 0; at < length; at++) run[at] /= best || 1; }
    else if (against === "gap") { for (let at = 0; at < length; at++) run[at] -= best; }
  });
  return values;
}
