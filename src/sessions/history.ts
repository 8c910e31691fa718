// Many apps send their whole conversation with each turn, with no ids and no lasting timestamps. Such a message is
// known by its history hash: a hash of what it says, followed by one of all that came before it in its batch. The
// hashes of a session form a tree, so a regenerated answer or a second conversation is just another branch.

import { digest } from "../support/hash.ts";
import type { IncomingMessage } from "../store/catalogue/identities.ts";

const CONTENT_DIGITS = 10;
/** This many messages in a row are not said twice by chance. */
const CONVINCING_RUN = 3;
/** "Yes" and "go on" are often said twice. A whole sentence that comes again at once is a retry. */
const SHORTEST_RETRY = 12;
const RETRY_MS = 5 * 60_000;

/** What a session has seen, erased messages included. */
export interface History {
  /** Those of these hashes that it has. */
  known(hashes: string[]): Promise<Set<string>>;
  /** Some of its history hashes that begin with this content hash. */
  saying(contentHash: string): Promise<string[]>;
}

/** A session's newest message, and when it arrived. */
export interface Head {
  hash: string;
  at: number;
}

/** The start of a batch, found in a session's history. */
interface Run {
  /** The history hash of each message of the batch. */
  hashes: string[];
  length: number;
  /** Whether it ends with the session's newest message. */
  endsAtHead: boolean;
}

export function contentHashOf(content: unknown): string {
  return digest(JSON.stringify(content), CONTENT_DIGITS);
}

/** An erased message leaves both, so that it is also known as the first of a batch. */
export function hashesIn(historyHash: string): string[] {
  return [historyHash, historyHash.slice(0, CONTENT_DIGITS)];
}

/** Leaves out the messages with which a batch repeats its session, and gives the rest their history hashes. */
export async function withoutHistory(
  incoming: readonly IncomingMessage[],
  history: History,
  head: Head | undefined,
  now: number,
): Promise<IncomingMessage[]> {
  const batch = incoming.filter(({ contentHash }) => contentHash);
  if (batch.length === 0) return [...incoming];
  const contents = batch.map(({ contentHash }) => contentHash!);
  const run = await longestRun(contents, history, head);
  const isHistory = isResent(run, batch, head, now);
  const hashes = isHistory ? run.hashes : chain("", contents);
  let position = -1;
  return incoming.flatMap((one) => {
    if (!one.contentHash) return one;
    if (++position < run.length && isHistory) return [];
    return { ...one, message: { ...one.message, historyHash: hashes[position] } };
  });
}

/** In doubt it was really said again: a message kept twice does less harm than one that is lost. */
function isResent({ length, endsAtHead }: Run, batch: IncomingMessage[], head: Head | undefined, now: number): boolean {
  if (length === 0) return false;
  // The caller's own times say that these are new, which only a dialogue sent whole can outweigh.
  const isDated = batch[0].dated;
  if (isDated && new Set(batch.map(({ message }) => message.role)).size === 1) return false;
  if (length >= CONVINCING_RUN) return true;
  if (length < batch.length) return endsAtHead || (length > 1 && (!isDated || !head));
  return !isDated && endsAtHead && now - head!.at < RETRY_MS && batch[0].message.text.length >= SHORTEST_RETRY;
}

async function longestRun(contents: string[], history: History, head: Head | undefined): Promise<Run> {
  const runOf = (hashes: string[], length: number): Run => ({
    hashes,
    length,
    endsAtHead: length > 0 && hashes[length - 1] === head?.hash,
  });
  // A known hash vouches for all before it, also those that were erased long ago.
  const hashes = chain("", contents);
  const known = await history.known(hashes);
  let best = runOf(hashes, hashes.findLastIndex((hash) => known.has(hash)) + 1);
  if (best.endsAtHead || best.length === contents.length || contents.length === 1) return best;

  // An app may also send only its latest messages, or have sent the earlier ones a few at a time.
  for await (const [skipped, start] of startsOf(contents, history)) {
    const followed = await follow(start, contents.slice(skipped + 1), history, head);
    const length = skipped + followed.length;
    if (length <= best.length) continue;
    const rest = chain(followed.at(-1)!, contents.slice(length));
    best = runOf([...hashes.slice(0, skipped), ...followed, ...rest], length);
    if (best.endsAtHead) break;
  }
  return best;
}

/** Where in the history a batch may begin, each with the number of its first messages that were erased. */
async function* startsOf(contents: string[], history: History): AsyncGenerator<[skipped: number, hash: string]> {
  for (const [position, content] of contents.entries()) {
    for (const hash of await history.saying(content)) yield [position, hash];
    if ((await history.known([content])).size === 0) return;
  }
}

/** The hashes of the longest path from `start`. It crosses into another batch only if that leads to the head. */
async function follow(start: string, contents: string[], history: History, head: Head | undefined): Promise<string[]> {
  const path = new Set([start]);
  let last = start;
  let unbroken = Infinity;
  for (const content of contents) {
    if (last === head?.hash) break;
    const ways = [linked(last, content), linked("", content)];
    const known = await history.known(ways);
    const next = ways.find((way) => known.has(way) && !path.has(way));
    if (!next) break;
    if (next !== ways[0]) unbroken = Math.min(unbroken, path.size);
    path.add(last = next);
  }
  return [...path].slice(0, last === head?.hash ? Infinity : unbroken);
}

function chain(before: string, contents: string[]): string[] {
  return contents.map((content) => before = linked(before, content));
}

function linked(before: string, content: string): string {
  return content + digest(before, CONTENT_DIGITS);
}
