// Writes wait on disk until the server has acknowledged them. It stores a resend once, so hooks need no lock.

import { readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pid } from "node:process";
import { hashOf } from "./hash.mjs";
import { call, Refusal, USER_ID } from "./server.mjs";
import { readJson, stateFolder, writeJson } from "./state.mjs";

/** Statuses that say the request itself is at fault: sending it again cannot help. */
const HOPELESS = [400, 409, 413, 415, 422];

let posted = 0;

/** One for each user, since each may have a key of their own. */
function outbox() {
  return stateFolder(join("outbox", hashOf(USER_ID)));
}

/** @type {(verb: "add" | "flush", body: object) => void} */
export function post(verb, body) {
  writeJson(join(outbox(), `${Date.now()}-${pid}-${String(posted++).padStart(6, "0")}.json`), { verb, body });
}

/**
 * Sends what is waiting, oldest first. Throws when the server is away, and keeps the rest.
 * @param {AbortSignal} signal
 */
export async function deliver(signal) {
  for (const name of readdirSync(outbox()).filter((name) => name.endsWith(".json")).sort()) {
    const path = join(outbox(), name);
    const request = readJson(path);
    try {
      if (request) await call(request.verb, request.body, signal);
      rmSync(path, { force: true });
    } catch (error) {
      // A key that is limited to another project leaves this one's turns to a session that has the right key.
      if (error instanceof Refusal && error.status === 403) continue;
      if (!(error instanceof Refusal && HOPELESS.includes(error.status))) throw error;
      renameSync(path, join(stateFolder("refused"), name));
    }
  }
}
