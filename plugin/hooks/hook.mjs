// Every hook runs this file. Memory must never stand in the user's way, so it always exits 0, and soon.

import { stdin } from "node:process";
import { json } from "node:stream/consumers";
import { capture } from "../lib/capture.mjs";
import { deliver, post } from "../lib/outbox.mjs";
import { recent, relevant } from "../lib/recall.mjs";
import { explained, scopeOf } from "../lib/server.mjs";

/** @typedef {import("../lib/capture.mjs").Input & { hook_event_name: string, source?: string, prompt: string }} Input */

const BUDGET_MS = 3000;
/** Claude Code gives SessionEnd 1.5 s. */
const BRIEF_MS = 800;

/** Each returns the context to add, if any. @type {Record<string, (input: Input) => Promise<string | void>>} */
const HOOKS = {
  async SessionStart(input) {
    // A fork starts with a copy of turns that are stored already.
    if (input.source === "fork") capture(input, { discard: true });
    await catchUp();
    return await recent(input.cwd, AbortSignal.timeout(BUDGET_MS));
  },
  async UserPromptSubmit({ prompt, cwd }) {
    await catchUp();
    return await relevant(prompt, cwd, AbortSignal.timeout(BUDGET_MS));
  },
  Stop: store,
  PreCompact: store,
  async SessionEnd(input) {
    capture(input);
    post("flush", { session_id: input.session_id, ...scopeOf(input.cwd) });
    await catchUp();
  },
};

/** @param {Input} input */
async function store(input) {
  capture(input);
  await deliver(AbortSignal.timeout(BUDGET_MS));
}

function catchUp() {
  return deliver(AbortSignal.timeout(BRIEF_MS)).catch(() => {});
}

let hookEventName;
try {
  const input = /** @type {Input} */ (await json(stdin));
  hookEventName = input.hook_event_name;
  const additionalContext = await HOOKS[hookEventName]?.(input);
  if (additionalContext) console.log(JSON.stringify({ hookSpecificOutput: { hookEventName, additionalContext } }));
} catch (error) {
  console.error("everkeep:", error instanceof Error ? error.message : error);
  // Once a session is often enough to say so.
  if (hookEventName === "SessionStart") {
    console.log(
      JSON.stringify({ systemMessage: `${explained(error)}. This session's turns are kept until it is back.` }),
    );
  }
}
