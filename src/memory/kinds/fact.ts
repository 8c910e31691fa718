import { flag, list, nullable, orElse, section, text, time } from "./columns.ts";
import type { LogKind, LogRecord } from "./kind.ts";

/** One self-contained statement drawn from an episode. */
export interface Fact extends LogRecord {
  /** `episode`; old facts name their `memcell`. */
  parentType: string;
  parentId: string | null;
  sessionId: string | null;
  /** The source messages that say it. */
  messageIds: string[];
  /** The `contentHash` of its episode when it was drawn. Once that differs, the fact is stale. */
  episodeHash: string | null;
  /**
   * Facts that it contradicts. Of two such facts the later supersedes the earlier. Only the one written
   * second records this, so logs stay append-only and removing either makes the other hold again.
   */
  contradicts: string[];
  /** The facts that it contradicts were mistakes: they did not stop holding, but never held. */
  corrects?: boolean;
  /** When it became true, if the speaker put that before the time of saying so. */
  validFrom?: number | null;
  /** What it gives the value of, if that has one value at a time, such as `home`. Rivals are looked up by it. */
  attribute?: string | null;
  text: string;
}

export const factKind: LogKind<Fact> = {
  layout: "log",
  name: "atomic_fact",
  tracks: ["user"],
  folder: ".atomic_facts",
  idPrefix: "af",
  inputs: ({ parentId }) => ({ drawnFrom: [parentId] }),
  columns: {
    timestamp: time("timestamp"),
    parentType: orElse(text("parent_type"), "memcell"),
    parentId: nullable(text("parent_id")),
    sessionId: nullable(text("session_id")),
    messageIds: list("message_ids"),
    episodeHash: nullable(text("episode_hash")),
    contradicts: list("contradicts"),
    corrects: flag("corrects"),
    validFrom: nullable(time("valid_from")),
    attribute: nullable(text("attribute")),
    text: section("Fact"),
  },
};
