// Writes wait on disk until the server has acknowledged them. It stores a resend once, so hooks need no lock.
// What is on disk has its credentials masked. Only the hook that posted a write can send it as it was.

import { readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pid } from "node:process";
import { hashOf } from "./hash.mjs";
import { maskedJson, maskSecrets } from "./secrets.mjs";
import { call, Refusal, USER_ID } from "./server.mjs";
import { readJson, stateFolder, writeJson } from "./state.mjs";

/** Statuses that say the request itself is at fault: sending it again cannot help. */
const HOPELESS = [400, 409, 413, 415, 422];

/** @typedef {{ verb: "add" | "flush", body: { messages?: object[], [field: string]: unknown } }} Write */

/** This hook's own, by file name. @type {Map<string, Write>} */
const posted = new Map();

/** One for each user, since each may have a key of their own. */
function outbox() {
  return stateFolder(join("outbox", hashOf(USER_ID)));
}

/** @type {(verb: Write["verb"], body: Write["body"]) => void} */
export function post(verb, body) {
  const name = `${Date.now()}-${pid}-${String(posted.size).padStart(6, "0")}.json`;
  const messages = body.messages && maskedJson(body.messages, maskSecrets);
  writeJson(join(outbox(), name), { verb, body: { ...body, messages } });
  posted.set(name, { verb, body });
}

/**
 * Sends what is waiting, oldest first. Throws when the server is away, and keeps the rest.
 * @param {AbortSignal} signal
 */
export async function deliver(signal) {
  for (const name of readdirSync(outbox()).filter((name) => name.endsWith(".json")).sort()) {
    const path = join(outbox(), name);
    const write = posted.get(name) ?? readJson(path);
    try {
      if (write) await send(write, signal);
      rmSync(path, { force: true });
    } catch (error) {
      // A key that is limited to another project leaves this one's turns to a session that has the right key.
      if (error instanceof Refusal && error.status === 403) continue;
      if (!(error instanceof Refusal && HOPELESS.includes(error.status))) throw error;
      renameSync(path, join(stateFolder("refused"), name));
    }
  }
}

/**
 * An id names what was said, so a conflict is a message that is stored already, masked where this one is not or the
 * other way round. It must not cost the rest of its batch.
 * @type {(write: Write, signal: AbortSignal) => Promise<void>}
 */
async function send({ verb, body }, signal) {
  try {
    await call(verb, body, signal);
  } catch (error) {
    const { messages } = body;
    if (!(error instanceof Refusal && error.status === 409 && messages)) throw error;
    if (messages.length === 1) return;
    for (const message of messages) await send({ verb, body: { ...body, messages: [message] } }, signal);
  }
}
