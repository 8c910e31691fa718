// All that can happen to a session. Each message is plain data, and is handled in one transaction.

import type { PromptOverrides } from "../memory/events.ts";
import type { Owner } from "../memory/owner.ts";
import type { Expiry, OneMessage } from "../memory/redaction.ts";
import type { IncomingMessage } from "../store/catalogue/identities.ts";

export type SessionMessage = Add | Flush | Idle | Cut | Erase | End;

/** Buffers what the session has not seen, and closes cells at any boundaries in it. */
export interface Add {
  type: "add";
  messages: readonly IncomingMessage[];
  /** The content hashes of those that it has in other words. */
  reworded?: string[];
  /** The one owner that the caller's key is limited to. It is refused if the session is held, and not by them. */
  caller?: Owner | null;
  /** Takes the session if nobody holds it, so that even a cell in which only the assistant speaks is theirs. */
  claimant?: Owner | null;
  /** Only a flush, a hard limit or a long silence closes the cell. */
  deferred: boolean;
  /** The caller is waiting for the episodes. */
  urgent?: boolean;
  /** Also stores messages that were lately erased. */
  restore?: boolean;
  /** Closes the open cell as well. */
  flush?: boolean;
}

/** Closes the open cell, and ends the session's participant groups. */
export interface Flush extends Pick<Add, "caller"> {
  type: "flush";
  prompts?: PromptOverrides;
}

/** Closes the open cell if its deadline has passed. */
export interface Idle {
  type: "idle";
}

/** Closes the first `count` messages of an open cell; the rest stay buffered. Does nothing if it has closed. */
export interface Cut {
  type: "cut";
  cellId: string;
  count: number;
}

/** Takes messages out of the cells that are still in the journal. With neither `cellIds` nor `messages`, `owner` leaves the session too. */
export interface Erase {
  type: "erase";
  /** Null is every holder. */
  owner: Owner | null;
  cellIds?: readonly string[];
  /** These go, or lose words, only in cells that nobody else holds. */
  messages?: OneMessage | Expiry;
}

/** Forgets the session, if nobody holds anything from it any more. */
export interface End {
  type: "end";
}

export interface Replies extends Record<"add" | "flush" | "idle" | "cut", Closed> {
  /** Counted once for each holder. */
  erase: { cells: number; messages: number };
  end: { ended: boolean };
}

export interface Closed {
  /** The runs that write the episodes of the cells that it closed. */
  runIds: string[];
}

export type ReplyTo<Message extends SessionMessage> = Replies[Message["type"]];
