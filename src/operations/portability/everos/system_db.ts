// What EverOS 1.5.1 keeps only in its SQLite database.

import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import type { Role, ToolCall } from "../../../memory/message.ts";
import { type Owner, type Session, sessionKey } from "../../../memory/owner.ts";
import { statOrNull } from "../../../support/files.ts";
import type { ContentItem } from "../../adding/content.ts";

/** EverOS has checked its shape, but not the range of its time. */
export interface EverosMessage {
  sender_id: string;
  sender_name?: string | null;
  role: Role;
  timestamp: number;
  content: string | ContentItem[] | null;
  tool_calls?: ToolCall[] | null;
  tool_call_id?: string | null;
}

/** Messages as they were sent, with the ids that EverOS gave them. */
export interface Stored {
  session: Session;
  messages: EverosMessage[];
  ids: string[];
}

export interface Memcell extends Stored {
  id: string;
}

export interface QueuedBatch {
  session: Session;
  messages: EverosMessage[];
  deferred: boolean;
  flush: boolean;
  /** EverOS may have delivered it before it stopped. */
  begun: boolean;
}

type Row = Record<string, string>;
type Item = Partial<EverosMessage> & { kind: "text" | "tool_call" | "tool_result"; timestamp: number };

const TABLES = ["memcell", "unprocessed_buffer", "memorize_inbox"];

/** Reads a copy, since even a reader makes SQLite write beside a database. Gives only rows made after `since`. */
export class SystemDb implements Disposable {
  readonly #connection: DatabaseSync;

  constructor(path: string, private readonly scratch: string, private readonly since: string) {
    Deno.mkdirSync(scratch, { recursive: true });
    for (const suffix of ["", "-wal"]) {
      if (statOrNull(path + suffix)) Deno.copyFileSync(path + suffix, join(scratch, `system.db${suffix}`));
    }
    this.#connection = new DatabaseSync(join(scratch, "system.db"));
  }

  /** The time of the newest row, in the database's own spelling. */
  newest(): string {
    return TABLES.flatMap((table) => this.#rows(table, "order by created_at desc limit 1").toArray())
      .reduce((newest, { created_at }) => created_at > newest ? created_at : newest, this.since);
  }

  memcells(): IteratorObject<Memcell> {
    return this.#rows("memcell", "order by rowid").map((row) => {
      const messages = messagesOf(JSON.parse(row.payload_json).items);
      return { id: row.memcell_id, session: sessionIn(row), messages, ids: JSON.parse(row.message_ids_json) };
    });
  }

  /** Quarantined messages are among them: we need no model to keep a message. */
  buffers(): Stored[] {
    const rows = this.#rows("unprocessed_buffer", "order by timestamp, message_id");
    return [...Map.groupBy(rows, (row) => sessionKey(sessionIn(row))).values()].map((buffered) => ({
      session: sessionIn(buffered[0]),
      messages: buffered.map(bufferedMessage),
      ids: buffered.map((row) => row.message_id),
    }));
  }

  queue(): QueuedBatch[] {
    return this.#rows("memorize_inbox", "and status in ('queued', 'processing') order by id").map((row) => ({
      session: sessionIn(row),
      messages: JSON.parse(row.payload_json || "{}").messages ?? [],
      deferred: Boolean(row.defer_extraction),
      flush: Boolean(row.is_final),
      begun: row.status === "processing" || Number(row.attempt) > 0,
    })).toArray();
  }

  /** The episodes that a user's clusters name. They stay there when a person removes an episode. */
  clusteredEpisodes({ appId, projectId, id }: Owner): string[] {
    if (!this.#has("cluster_member")) return [];
    return this.#connection.prepare(`
      select member_id from cluster_member join cluster using (cluster_id)
      where app_id = ? and project_id = ? and owner_id = ? and member_type = 'episode'`)
      .all(appId, projectId, id).map((row) => String(row.member_id));
  }

  [Symbol.dispose](): void {
    this.#connection.close();
    Deno.removeSync(this.scratch, { recursive: true });
  }

  #has(table: string): boolean {
    return this.#connection.prepare("select 1 from sqlite_master where name = ?").get(table) !== undefined;
  }

  *#rows(table: string, clauses: string): Generator<Row> {
    if (!this.#has(table)) return;
    const statement = this.#connection.prepare(`select * from ${table} where created_at > ? ${clauses}`);
    yield* statement.iterate(this.since) as Iterable<Row>;
  }
}

function sessionIn(row: Row): Session {
  return { appId: row.app_id, projectId: row.project_id, id: row.session_id };
}

function bufferedMessage(row: Row): EverosMessage {
  return {
    sender_id: row.sender_id,
    sender_name: row.sender_name,
    role: row.role as Role,
    timestamp: Date.parse(`${row.timestamp.replace(" ", "T")}Z`),
    content: row.text,
    tool_calls: JSON.parse(row.tool_calls_json ?? "null"),
    tool_call_id: row.tool_call_id,
  };
}

/** A tool's result names no sender, so it gets that of the call. */
function messagesOf(items: Item[]): EverosMessage[] {
  let caller = "tool";
  return items.map(({ kind, role, sender_id, sender_name, timestamp, content, tool_calls, tool_call_id }) => {
    if (kind === "tool_call") caller = sender_id ?? caller;
    return {
      sender_id: sender_id ?? caller,
      sender_name,
      role: role ?? (kind === "tool_call" ? "assistant" : "tool"),
      timestamp,
      content: content ?? "",
      tool_calls,
      tool_call_id,
    };
  });
}
