// Moves what is new in a session's transcript to the outbox.

import { Buffer } from "node:buffer";
import { closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { hashOf } from "./hash.mjs";
import { post } from "./outbox.mjs";
import { scopeOf } from "./scope.mjs";
import { ASSISTANT_ID, USER_ID } from "./server.mjs";
import { readJson, stateFolder, writeJson } from "./state.mjs";
import { TranscriptReader } from "./transcript.mjs";

/**
 * @typedef {{ session_id: string, transcript_path?: string, cwd: string, prompt_id?: string,
 *   last_assistant_message?: string }} Input
 * @typedef {{ offset: number, check: string, promptId: string, turn?: string, since?: number }} Cursor
 */

const BATCH = 100;
const MAX_QUEUED_CHARACTERS = 2 ** 20;
/** This much of what precedes a cursor shows whether the transcript has been rewritten since. */
const CHECKED_BYTES = 512;
const START = { offset: 0, check: "", promptId: "" };

/** @param {Input} input */
export function capture(input) {
  const { session_id, cwd } = input;
  const { messages, cursor } = unread(input);
  for (let at = 0; at < messages.length; at += BATCH) {
    const batch = messages.slice(at, at + BATCH)
      .map((message) => ({ ...message, sender_id: message.role === "user" ? USER_ID : ASSISTANT_ID }));
    const async_mode = JSON.stringify(batch).length < MAX_QUEUED_CHARACTERS;
    post("add", { session_id, ...scopeOf(cwd), messages: batch, async_mode });
  }
  writeJson(cursorPath(input), cursor);
}

/**
 * A fork's transcript may be written only with its first prompt. The copies are then told by their times.
 * @param {Input} input
 */
export function skipCopiedTurns(input) {
  const { cursor } = unread(input);
  writeJson(cursorPath(input), { ...cursor, since: cursor.offset > 0 ? 0 : performance.timeOrigin });
}

/** @param {Input} input */
function unread(input) {
  const { transcript_path = "", prompt_id, last_assistant_message } = input;
  /** @type {Cursor} */
  const saved = readJson(cursorPath(input)) ?? START;
  const { lines, cursor } = existsSync(transcript_path)
    ? linesAfter(transcript_path, saved)
    : { lines: [], cursor: saved };
  const entries = lines.map(parsed);
  const reader = new TranscriptReader(cursor.promptId);
  const messages = entries.flatMap((entry) => reader.read(entry, Date.now()));
  const turn = entries.findLast((entry) => entry.promptId)?.promptId ?? cursor.turn;
  // An answer is named after its prompt, so it waits for the transcript while that lacks even the prompt.
  const lacksPrompt = prompt_id && (turn ? turn !== prompt_id : reader.promptId === "");
  if (last_assistant_message && !lacksPrompt) messages.push(...reader.answer(last_assistant_message, Date.now()));
  return {
    messages: messages.filter(({ timestamp }) => timestamp >= (saved.since ?? 0)),
    cursor: { ...cursor, promptId: reader.promptId, turn, since: saved.since },
  };
}

/** @param {Input} input */
function cursorPath({ session_id }) {
  return join(stateFolder("cursors"), `${hashOf(session_id)}.json`);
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
