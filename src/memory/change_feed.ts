// Keeps a copy of an owner's memory in another thread or process, by sending it what has changed.

import { randomHex } from "../support/hash.ts";
import { KINDS, type MemoryRecord } from "./kinds/mod.ts";
import type { BufferedCell, Origin, OwnerMemory } from "./owner_memory.ts";

/** A page is made in about a millisecond, so copying a large owner stalls nobody. */
const PAGE_LENGTH = 128 * 1024;
const CELL = "buffered_cell";
const KIND_NAMED = new Map(KINDS.map((kind) => [kind.name, kind]));

/** How far a copy has read which feed. */
export interface Cursor {
  feed: string;
  position: number;
}

export interface Page {
  /** If it names another feed than the one asked for, the page starts from nothing. */
  cursor: Cursor;
  /** A list of `Change`, as JSON, which is copied faster than objects are. */
  changes: string;
  isLast: boolean;
}

type Change = [kind: string, id: string, record: MemoryRecord | null, origin?: Origin];

/** Names what changed, and holds no text. It lives as long as its memory does. */
interface Feed {
  id: string;
  kinds: string[];
  ids: string[];
}

const feeds = new WeakMap<OwnerMemory, Feed>();

/** The next records that have come, changed or gone since `cursor`, as they are now. */
export function changesSince(memory: OwnerMemory, cursor: Cursor | null): Page {
  const feed = feeds.getOrInsertComputed(memory, startFeed);
  let position = cursor?.feed === feed.id ? cursor.position : 0;
  const changes: string[] = [];
  for (let length = 0; position < feed.ids.length && length < PAGE_LENGTH; position++) {
    changes.push(JSON.stringify(changeOf(memory, feed.kinds[position], feed.ids[position])));
    length += changes.at(-1)!.length;
  }
  return { cursor: { feed: feed.id, position }, changes: `[${changes}]`, isLast: position === feed.ids.length };
}

export function applyChanges(copy: OwnerMemory, { changes }: Page): void {
  for (const [name, id, record, origin] of JSON.parse(changes) as Change[]) {
    if (name === CELL) copy.putCell(record as BufferedCell ?? { id, messages: [] });
    else if (record) copy.put(KIND_NAMED.get(name)!, record, origin!);
    else copy.remove(KIND_NAMED.get(name)!, id);
  }
}

function startFeed(memory: OwnerMemory): Feed {
  const feed: Feed = { id: randomHex(), kinds: [], ids: [] };
  const note = (kind: string, { id }: MemoryRecord): void => {
    feed.kinds.push(kind);
    feed.ids.push(id);
  };
  for (const kind of KINDS) for (const record of memory.all(kind)) note(kind.name, record);
  for (const cell of memory.bufferedCells.values()) note(CELL, cell);
  memory.onChange(note);
  return feed;
}

function changeOf(memory: OwnerMemory, name: string, id: string): Change {
  if (name === CELL) return [name, id, memory.bufferedCells.get(id) ?? null];
  const kind = KIND_NAMED.get(name)!;
  return [name, id, memory.get(kind, id) ?? null, memory.originOf(kind, id)];
}
