/** The moments between an acknowledgement and its file at which a crash has to be harmless. */
export const CRASH_POINTS = [
  "run.claimed",
  "commit.before_intent",
  "commit.after_intent",
  "commit.after_file",
  "commit.after_catalogue",
  "step.before_checkpoint",
  "run.before_finish",
] as const;

export type CrashPoint = typeof CRASH_POINTS[number];

/** Awaited at each crash point. Tests pass one that never returns; the server passes none. */
export type Probe = (point: CrashPoint) => Promise<void> | void;
