import { EverkeepError } from "everkeep/client";
import { Unreachable } from "./api.js";
import { capitalised, words } from "./format.js";

/** @type {Partial<Record<EverkeepError["code"], string>>} */
const REMEDIES = {
  UNAUTHORIZED: "The key may have been revoked. Sign in with another.",
  FORBIDDEN: "Sign in with a key that reaches further.",
  NOT_FOUND: "It may have been forgotten in another tab, or by an app.",
  CONFLICT: "Look at it again, then try once more.",
  INVALID_INPUT: "Change it and try again.",
  RATE_LIMITED: "Wait a moment, or sign in with a key that has no such limit.",
  INTERNAL_ERROR: "The server's log has the cause.",
};

/** What happened, and what to do about it. @param {unknown} error */
export function explain(error) {
  if (error instanceof Unreachable) {
    return { what: `${error.message}.`, remedy: "Check that it is running, and that this machine can reach it." };
  }
  if (error instanceof EverkeepError) {
    const what = error.code === "INVALID_INPUT" ? aboutField(error.message) : error.message;
    return { what: what.replace(/\.?$/, "."), remedy: REMEDIES[error.code] ?? "" };
  }
  reportError(error);
  return { what: "The console has failed.", remedy: "Reload the page. The browser's log has the cause." };
}

/** @param {unknown} error */
export function inWords(error) {
  const { what, remedy } = explain(error);
  return `${what} ${remedy}`.trim();
}

/** The API words it for programmers: "Value error, the text is only space: patch.episode". @param {string} message */
function aboutField(message) {
  const [, problem, field] = /^(?:Value error, )?(.*): (?:[\w.]+\.)?(\w+)$/.exec(message) ?? [];
  if (!problem) return message;
  return `${capitalised(words(field))} was refused: ${problem.replace(/^(String|Input) /, "it ")}`;
}
