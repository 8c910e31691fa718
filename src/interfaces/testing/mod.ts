// "everkeep/testing": tries a strategy on the real engine and real files, with no server and no model.

export { type RunReport, Trial, type TrialOptions } from "./trial.ts";
