// Every hook runs this file. Memory must never stand in the user's way, so it always exits 0, and soon.

import { spawn } from "node:child_process";
import { execPath, stdin } from "node:process";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { capture, skipCopiedTurns } from "../lib/capture.mjs";
import { Conversation } from "../lib/conversation.mjs";
import { deliver, post } from "../lib/outbox.mjs";
import { recent, relevant } from "../lib/recall.mjs";
import { scopeOf } from "../lib/scope.mjs";
import { explained } from "../lib/server.mjs";
import { typedIn } from "../lib/transcript.mjs";

/** @typedef {import("../lib/capture.mjs").Input & { hook_event_name: string, source?: string, prompt: string }} Input */

const BUDGET_MS = 3000;
const CATCH_UP_MS = 800;
/** Counted from this process's start. All SessionEnd hooks share 1.5 s, whatever their `timeout`. */
const SESSION_END_MS = 800;

/** Each returns the context to add, if any. @type {Record<string, (input: Input) => Promise<string | void>>} */
const HOOKS = {
  async SessionStart(input) {
    const conversation = new Conversation(input.session_id);
    if (input.source !== "resume") conversation.restart();
    // A fork starts with a copy of turns that are stored already, and of the context that they were given.
    if (input.source === "fork") return skipCopiedTurns(input);
    await catchUp();
    return await recent(conversation, input.cwd, AbortSignal.timeout(BUDGET_MS));
  },
  async UserPromptSubmit({ session_id, prompt, cwd }) {
    await catchUp();
    return await relevant(new Conversation(session_id), typedIn(prompt), cwd, AbortSignal.timeout(BUDGET_MS));
  },
  Stop: store,
  PreCompact: store,
  async SessionEnd(input) {
    capture(input);
    post("flush", { session_id: input.session_id, ...scopeOf(input.cwd) });
    const signal = AbortSignal.timeout(Math.max(Math.round(SESSION_END_MS - performance.now()), 0));
    await deliver(signal).catch(() => signal.aborted && deliverDetached());
  },
};

/** @param {Input} input */
async function store(input) {
  capture(input);
  await deliver(AbortSignal.timeout(BUDGET_MS));
}

function catchUp() {
  return deliver(AbortSignal.timeout(CATCH_UP_MS)).catch(() => {});
}

function deliverDetached() {
  const script = fileURLToPath(new URL("deliver.mjs", import.meta.url));
  spawn(execPath, [script], { detached: true, stdio: "ignore", windowsHide: true }).unref();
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
