// What the model already has in front of it. Added context stays in a conversation until that is compacted or cleared.

import { join } from "node:path";
import { hashOf } from "./hash.mjs";
import { oneLine } from "./server.mjs";
import { readJson, stateFolder, writeJson } from "./state.mjs";

export class Conversation {
  #sessionId;
  #path;
  #since;
  /** Hashes, so that no text outlives its erasure here. @type {Set<string>} */
  #given;

  /** @param {string} sessionId */
  constructor(sessionId) {
    this.#sessionId = sessionId;
    this.#path = join(stateFolder("conversations"), `${hashOf(sessionId)}.json`);
    const { since = null, given = [] } = readJson(this.#path) ?? {};
    this.#since = since;
    this.#given = new Set(given);
  }

  restart() {
    this.#since = Date.now();
    this.#given.clear();
    this.save();
  }

  /**
   * Whether a memory comes from turns that the model can still see.
   * @param {{ session_id: string | null, timestamp: string | null }} memory
   */
  shows({ session_id, timestamp }) {
    // A memory's time may be cut to the second.
    return session_id === this.#sessionId && this.#since !== null && Date.parse(timestamp ?? "") > this.#since - 1000;
  }

  /**
   * Notes that the model is given these texts. False if it has them all.
   * @param {string[]} texts
   */
  give(...texts) {
    const before = this.#given.size;
    for (const text of texts) this.#given.add(hashOf(oneLine(text, Infinity)));
    return this.#given.size > before;
  }

  save() {
    writeJson(this.#path, { since: this.#since, given: [...this.#given] });
  }
}
