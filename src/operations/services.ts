import type { Owner, Scope, Session } from "../memory/owner.ts";
import type { OmeFile } from "../ome/ome_file.ts";
import type { Scheduler } from "../ome/scheduler.ts";
import type { ChatModel } from "../providers/models/chat.ts";
import type { Embedder } from "../providers/models/embedder.ts";
import type { PromptSlots } from "../providers/models/prompts.ts";
import type { Reranker } from "../providers/models/reranker.ts";
import type { Parser } from "../providers/parsers/parser.ts";
import type { Indexes } from "../search/shards/indexes.ts";
import type { VectorBackfill } from "../search/vectors/vector_backfill.ts";
import type { Sessions } from "../sessions/sessions.ts";
import type { Cascade } from "../store/cascade/cascade.ts";
import type { IncomingMessage } from "../store/catalogue/identities.ts";
import type { Directory } from "../store/directory.ts";
import type { Keyring } from "../store/keys/keyring.ts";
import type { MemoryReader } from "../store/reader.ts";
import type { Folders } from "../store/root/folders.ts";
import type { Database, Sql } from "../store/sql/database.ts";
import type { Uploads } from "../store/uploads/uploads.ts";
import type { MemoryWriter } from "../store/writer.ts";
import type { Clock } from "../support/clock.ts";
import type { Routine } from "../support/routine.ts";
import type { Settings } from "../support/settings/schema.ts";
import type { Telemetry } from "../support/telemetry/telemetry.ts";
import type * as jobs from "./index_jobs.ts";

/** The running parts, as operations get them. `everkeep.ts` wires them up. */
export interface Services {
  settings: Settings;
  clock: Clock;
  folders: Folders;
  keyring: Keyring;
  database: Database;
  reader: MemoryReader;
  directory: Directory;
  writer: MemoryWriter;
  cascade: Cascade;
  sessions: Sessions;
  scheduler: Scheduler<Services>;
  omeFile: OmeFile<Services>;
  telemetry: Telemetry;
  /** Null when none is configured. */
  chat: ChatModel | null;
  reranker: Reranker | null;
  prompts: PromptSlots;
  parser: Parser;
  uploads: Uploads;
  /** What last went wrong with memory's part in a chat through the proxy. It stands until that step works again. */
  exchangeProblems: Map<"recall" | "store", string>;
  retention: Retention;
  embedder: Embedder;
  indexes: Indexes<typeof jobs>;
  backfill: VectorBackfill;
}

/** What the other parts need of `erasure/retention.ts`, which itself needs all of them. */
export interface Retention {
  readonly routines: Routine[];
  noteAdded(sql: Sql, session: Session, incoming: readonly IncomingMessage[]): Promise<void>;
  catchUp(scope: Scope | null, users: Owner[]): Promise<void>;
}
