// Streams the values of a JSON array or of JSON Lines, holding one at a time.

import { Buffer } from "node:buffer";
import { JSONParser } from "@streamparser/json";
import { type Chunks, linesOf } from "../../support/streams.ts";
import type { Tally } from "./format.ts";

/** One conversation of an export, or one line. */
const MAX_RECORD_BYTES = 128 * 2 ** 20;
const OPENING_BYTES = 256;

/** A line that does not parse is counted and passed. An array cannot be read past a fault, so that throws. */
export async function* recordsIn(name: string, chunks: Chunks, tally: Tally): AsyncGenerator<unknown> {
  const { head, all } = await peek(chunks);
  const opening = new TextDecoder().decode(head).trimStart();
  // As Windows PowerShell writes a file.
  if (head[0] === 0xff && head[1] === 0xfe) yield* recordsIn(name, fromUtf16(all), tally);
  else if (/^(?:\ufffd{2}|\0?[[{]\0)/.test(opening)) throw new Error("it is UTF-16; save it as UTF-8");
  else if (opening.startsWith("[")) yield* valuesIn(name, all, "$.*", tally);
  else if (/^\{\s*\n/.test(opening)) yield* valuesIn(name, all, "$", tally);
  else yield* linesIn(name, all, tally);
}

async function* fromUtf16(chunks: Chunks): Chunks {
  const decoder = new TextDecoder("utf-16le");
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}

/** The first bytes of a stream, and the stream with nothing taken out. */
async function peek(chunks: Chunks): Promise<{ head: Uint8Array; all: Chunks }> {
  const rest = chunks[Symbol.asyncIterator]();
  const head: Uint8Array[] = [];
  for (let size = 0; size < OPENING_BYTES; size += head.at(-1)!.length) {
    const { done, value } = await rest.next();
    if (done) break;
    head.push(value);
  }
  async function* all(): Chunks {
    try {
      yield* head;
      yield* { [Symbol.asyncIterator]: () => rest };
    } finally {
      await rest.return?.();
    }
  }
  return { head: Buffer.concat(head), all: all() };
}

async function* valuesIn(name: string, chunks: Chunks, path: string, tally: Tally): AsyncGenerator<unknown> {
  const parser = new JSONParser({ paths: [path], keepStack: false, separator: "" });
  const decoder = new TextDecoder("utf-8", { fatal: true });
  const ready: unknown[] = [];
  let failure: Error | undefined;
  let count = 0;
  let unfinishedBytes = 0;
  parser.onValue = ({ value }) => ready.push(value);
  parser.onError = (error) => failure ??= error;
  for await (const chunk of chunks) {
    parser.write(decoder.decode(chunk, { stream: true }));
    unfinishedBytes = ready.length > 0 ? 0 : withinLimit(unfinishedBytes + chunk.length);
    for (const value of ready.splice(0)) {
      tally.place = `${name}, item ${++count}`;
      yield value;
    }
    if (failure) break;
  }
  if (!failure) parser.end();
  if (failure) throw new Error(`item ${count + 1} is cut short or is not valid JSON`, { cause: failure });
}

async function* linesIn(name: string, chunks: Chunks, tally: Tally): AsyncGenerator<unknown> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let number = 0;
  for await (const bytes of linesOf(chunks, withinLimit)) {
    tally.place = `${name}, line ${++number}`;
    let value: unknown;
    try {
      const line = decoder.decode(bytes).trim();
      if (line === "") continue;
      value = JSON.parse(line);
    } catch (error) {
      tally.skip(error instanceof SyntaxError ? "not valid JSON" : "not UTF-8");
      continue;
    }
    yield value;
  }
}

function withinLimit(bytes: number): number {
  if (bytes > MAX_RECORD_BYTES) throw new Error(`one conversation or line may have at most ${MAX_RECORD_BYTES} bytes`);
  return bytes;
}
