// Many apps send their whole conversation with each turn, with no ids and no lasting timestamps. Such a message is
// known by its history hash: a hash of what it says, followed by one of all that came before it in its batch. The
// hashes of a session form a tree, so a regenerated answer or a second conversation is just another branch.

import { CONTENT_DIGITS, type IncomingMessage } from "../store/catalogue/identities.ts";
import { digest } from "../support/hash.ts";

/** That has so many hex digits. */
const LARGEST_PRIME = 2 ** 40 - 87;
/** This many messages in a row are not said twice by chance. */
const CONVINCING_RUN = 3;
/** "Yes" and "go on" are often said twice. A whole sentence that comes again at once is a retry. */
const SHORTEST_RETRY = 12;
const RETRY_MS = 5 * 60_000;
const PAUSE_MS = 5000;
/** A summary and the answer to it, or an edited turn. */
const MOST_REWRITTEN = 2;

/** What a session has seen, erased messages included. */
export interface History {
  /** Those of these hashes that it has. */
  known(hashes: string[]): Promise<Set<string>>;
  /** Some of its history hashes that begin with this content hash. */
  saying(contentHash: string): Promise<string[]>;
  hasErased(contentHash: string): Promise<boolean>;
  hasErasures: boolean;
}

/** A session's newest message, and when it arrived. */
export interface Head {
  hash: string;
  at: number;
  /** No user has spoken since the session's first batch. */
  isOpening?: boolean;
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
  // The caller's own times say that these are new, which only a dialogue sent whole can outweigh.
  const isNew = batch[0].dated && batch.every(({ message }) => message.role === batch[0].message.role);
  const run = isNew
    ? { hashes: chain("", contents), length: 0, endsAtHead: false }
    : await longestRun(contents, history, head);
  const resent = isResent(run, batch, head, now) ? run.length : 0;
  const pieced = !batch[0].dated && !run.endsAtHead && await piecedHistory(contents, run, history, head);
  const opening = pieced || run.endsAtHead ? 0 : await erasedOpening(batch, history, resent);
  const known = opening || resent || (regeneratesFirstAnswer(batch, head, now) ? 1 : 0);
  const hashes = pieced || (resent ? run.hashes : chain("", contents)).map((hash, at) => at < known ? null : hash);
  let position = -1;
  return incoming.flatMap((one) => {
    if (!one.contentHash) return one;
    const historyHash = hashes[++position];
    return historyHash ? { ...one, message: { ...one.message, historyHash } } : [];
  });
}

/** In doubt it was really said again: a message kept twice does less harm than one that is lost. */
function isResent({ length, endsAtHead }: Run, batch: IncomingMessage[], head: Head | undefined, now: number): boolean {
  if (length === 0) return false;
  const isDated = batch[0].dated;
  if (isDated && hasPauses(batch.slice(0, Math.max(length, 2)))) return false;
  if (length >= CONVINCING_RUN) return true;
  if (length < batch.length) return endsAtHead || (length > 1 && (!isDated || !head));
  return endsAtHead && mayBeRetry(batch[0], head!, now);
}

function mayBeRetry({ dated, message }: IncomingMessage, head: Head, now: number): boolean {
  return !dated && now - head.at < RETRY_MS && message.text.length >= SHORTEST_RETRY;
}

/** Later on, a question that comes again with no history before it was asked again: "Tell me another joke". */
function regeneratesFirstAnswer(batch: IncomingMessage[], head: Head | undefined, now: number): boolean {
  if (!head?.isOpening || batch.length !== 2 || batch[1].message.role !== "assistant") return false;
  const [, answer] = chain("", [batch[0].contentHash!, head.hash.slice(0, CONTENT_DIGITS)]);
  return answer === head.hash && mayBeRetry(batch[0], head, now);
}

/**
 * How many messages a batch has up to the last erased one, where only known ones come before that and the batch goes on.
 * Erased words that open a lone exchange were said again.
 */
async function erasedOpening(batch: IncomingMessage[], history: History, known: number): Promise<number> {
  if (!history.hasErasures || batch[0].dated) return 0;
  let length = 0;
  for (let at = known; at < batch.length - 1; at++) {
    const content = batch[at].contentHash!;
    if (await history.hasErased(content)) length = at + 1;
    else if ((await history.saying(content)).length === 0) break;
  }
  return length === 1 && !batch.slice(2).some(({ message }) => message.role === "user") ? 0 : length;
}

/** Then their times are those at which they were said, not that at which they were sent. */
function hasPauses(batch: IncomingMessage[]): boolean {
  return batch.some(({ message }, at) => at > 0 && message.timestamp - batch[at - 1].message.timestamp > PAUSE_MS);
}

async function longestRun(contents: string[], history: History, head: Head | undefined): Promise<Run> {
  const runOf = (hashes: string[], length: number): Run => ({
    hashes,
    length,
    endsAtHead: length > 0 && hashes[length - 1] === head?.hash,
  });
  const hashes = chain("", contents);
  // So short a batch repeats history only by way of the head, which spares the usual add any lookup.
  if (contents.length < CONVINCING_RUN && !contents.some((content) => head?.hash.startsWith(content))) {
    return runOf(hashes, 0);
  }

  // A known hash vouches for all before it, also those that were erased long ago.
  const known = await history.known(hashes);
  let best = runOf(hashes, hashes.findLastIndex((hash) => known.has(hash)) + 1);
  if (best.endsAtHead || best.length === contents.length || contents.length === 1) return best;

  // An app may also send only its latest messages, or have sent the earlier ones a few at a time.
  for (const [skipped, start] of await startsOf(contents, history)) {
    const followed = await follow(start, contents.slice(skipped + 1), history, head);
    const length = skipped + followed.length;
    if (length <= best.length) continue;
    const rest = chain(followed.at(-1)!, contents.slice(length));
    best = runOf([...hashes.slice(0, skipped), ...followed, ...rest], length);
    if (best.endsAtHead) break;
  }
  return best;
}

/**
 * An app may put a greeting, the first question or a summary before its latest messages, or edit an earlier turn. Such
 * a batch has the session's last two messages, little that is new before them, and goes on. Returns its history hashes,
 * with null for each message that the session has.
 *
 * An erasure or a rebuild leaves no head, and an erased message must not return in a batch that lacks the head. Then
 * the history ends with the last two messages that are known to have followed each other.
 */
async function piecedHistory(
  contents: string[],
  run: Run,
  history: History,
  head: Head | undefined,
): Promise<(string | null)[] | null> {
  const hasHead = contents.slice(Math.max(run.length, CONVINCING_RUN - 1), -1).some((one) =>
    head?.hash.startsWith(one)
  );
  if (contents.length < CONVINCING_RUN || (head && !hasHead && !history.hasErasures)) return null;

  const hashes: (string | null)[] = [];
  const endingWith = (hash: string, length: number): (string | null)[] => [
    ...hashes.slice(0, length - 1),
    null,
    ...chain(hash, contents.slice(length)),
  ];
  let [rewritten, previous, hasErased] = [0, [] as string[], false];
  let end: { hash: string; length: number; hasErased: boolean } | undefined;
  for (const [at, content] of contents.entries()) {
    if (at < run.length) {
      previous = [run.hashes[at]];
      hashes.push(null);
      continue;
    }
    const isConvincing = at + 1 - rewritten >= CONVINCING_RUN;
    const ways = previous.map((hash) => linked(hash, content));
    // What was erased or reworded has no place in the history, so any known message may follow it.
    const followsGap = previous.length === 0;
    if (head?.hash.startsWith(content) && at < contents.length - 1) {
      if (isConvincing && (followsGap || ways.includes(head.hash))) return endingWith(head.hash, at + 1);
      if (ways.includes(head.hash)) return null;
    }
    const [following, isErased] = [[...await history.known(ways)], await history.hasErased(content)];
    previous = [...new Set([...following, ...await history.saying(content)])];
    const isKnown = previous.length > 0 || isErased;
    if (!isKnown && ++rewritten > MOST_REWRITTEN) break;
    hasErased ||= isErased;
    if (isConvincing && (following.length > 0 || (isKnown && followsGap && hashes.at(-1) === null))) {
      end = { hash: previous[0] ?? linked("", content), length: at + 1, hasErased };
    }
    hashes.push(isKnown ? null : linked("", content));
  }
  return end && (end.hasErased || (!head && end.length < contents.length)) ? endingWith(end.hash, end.length) : null;
}

/** Where in the history a batch may begin, each with the number of its first messages that were erased. */
async function startsOf(contents: string[], history: History): Promise<[skipped: number, hash: string][]> {
  const starts: [number, string][] = [];
  for (const [position, content] of contents.entries()) {
    for (const hash of await history.saying(content)) starts.push([position, hash]);
    if (starts.length > 0 || !await history.hasErased(content)) break;
  }
  return starts;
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
  // Content hashes are as good as random, so arithmetic mixes them well enough, at a fraction of a digest's cost.
  const [last, earlier] = [before.slice(0, CONTENT_DIGITS), before.slice(CONTENT_DIGITS)].map((hex) =>
    parseInt(hex, 16)
  );
  const context = before ? (earlier * 4093 + last) % LARGEST_PRIME : 0;
  return content + context.toString(16).padStart(CONTENT_DIGITS, "0");
}
