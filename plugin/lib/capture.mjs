// Moves what is new in a session's transcript to the outbox.

import { Buffer } from "node:buffer";
import { closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { post } from "./outbox.mjs";
import { ASSISTANT_ID, scopeOf, USER_ID } from "./server.mjs";
import { readJson, stateFolder, writeJson } from "./state.mjs";
import { hashOf, TranscriptReader } from "./transcript.mjs";

/**
 * @typedef {import("./transcript.mjs").Message} Message
 * @typedef {{ session_id: string, transcript_path?: string, cwd: string, last_assistant_message?: string }} Input
 * @typedef {{ offset: number, check: string, promptId: string }} Cursor
 */

const BATCH = 100;
const MAX_QUEUED_CHARACTERS = 2 ** 20;
/** This much of what precedes a cursor shows whether the transcript has been rewritten since. */
const CHECKED_BYTES = 512;
const START = { offset: 0, check: "", promptId: "" };

/**
 * @param {Input} input
 * @param {{ discard?: boolean }} options
 */
export function capture({ session_id, transcript_path = "", cwd, last_assistant_message }, { discard = false } = {}) {
  const cursorPath = join(stateFolder("cursors"), `${hashOf(session_id)}.json`);
  const saved = readJson(cursorPath) ?? START;
  const { lines, cursor } = existsSync(transcript_path)
    ? linesAfter(transcript_path, saved)
    : { lines: [], cursor: saved };
  const reader = new TranscriptReader(cursor.promptId);
  const messages = lines.flatMap((line) => reader.read(parsed(line), Date.now()));
  if (last_assistant_message) messages.push(...reader.answer(last_assistant_message, Date.now()));

  for (let at = 0; at < messages.length && !discard; at += BATCH) {
    const batch = messages.slice(at, at + BATCH)
      .map((message) => ({ ...message, sender_id: message.role === "user" ? USER_ID : ASSISTANT_ID }));
    const async_mode = JSON.stringify(batch).length < MAX_QUEUED_CHARACTERS;
    post("add", { session_id, ...scopeOf(cwd), messages: batch, async_mode });
  }
  writeJson(cursorPath, { ...cursor, promptId: reader.promptId });
}

/**
 * The cursor moves past whole lines only, since the last one may be half written.
 * @type {(path: string, saved: Cursor) => { lines: string[], cursor: Cursor }}
 */
function linesAfter(path, saved) {
  const file = openSync(path, "r");
  try {
    const checkAt = (/** @type {number} */ offset) =>
      hashOf(bytesOf(file, Math.max(offset - CHECKED_BYTES, 0), offset).toString());
    const from = checkAt(saved.offset) === saved.check ? saved : START;
    const bytes = bytesOf(file, from.offset, fstatSync(file).size);
    const offset = from.offset + bytes.lastIndexOf("\n") + 1;
    return { lines: new TextDecoder().decode(bytes).split("\n"), cursor: { ...from, offset, check: checkAt(offset) } };
  } finally {
    closeSync(file);
  }
}

/** @type {(file: number, start: number, end: number) => Buffer} */
function bytesOf(file, start, end) {
  const bytes = Buffer.alloc(end - start);
  return bytes.subarray(0, readSync(file, bytes, 0, bytes.length, start));
}

/** @param {string} line */
function parsed(line) {
  try {
    return JSON.parse(line) ?? {};
  } catch {
    return {};
  }
}
