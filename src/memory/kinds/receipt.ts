import { list, orElse, text, time } from "./columns.ts";
import type { LogKind, LogRecord } from "./kind.ts";

/**
 * Says that a strategy has dealt with a record, and is written in the same commit as the result. So what is left
 * to do, and which records form a cluster, follows from the files alone. It holds ids and hashes, never text.
 */
export interface Receipt extends LogRecord {
  /** The episode, cell or case that was dealt with. */
  parentId: string;
  /** What was done, such as `facts` or `cluster`. */
  work: string;
  /** The hash of the content that was read. Once that differs, the work is to be done again. */
  basis: string;
  /** What the work wrote, and what it relied on that was already there. */
  made: string[];
  uses: string[];
}

export const receiptKind: LogKind<Receipt> = {
  layout: "log",
  name: "receipt",
  tracks: ["user", "agent"],
  folder: ".receipts",
  idPrefix: "rc",
  inputs: ({ parentId, work }) => work === "cluster" ? { belongsTo: parentId } : { drawnFrom: [parentId] },
  columns: {
    timestamp: time("timestamp"),
    parentId: text("parent_id"),
    work: text("work"),
    basis: orElse(text("basis"), ""),
    made: list("made"),
    uses: list("uses"),
  },
};
