import type { Owner, Session } from "../../memory/owner.ts";
import type { Services } from "../services.ts";
import type { IncomingMessage } from "../../store/catalogue/identities.ts";

export interface Batch {
  session: Session;
  messages: IncomingMessage[];
  /** Whose they are if no user speaks. */
  holder?: Owner;
  deferred: boolean;
  flush: boolean;
}

/** Buffers messages that were acknowledged elsewhere. Those that the session has are left out, but not erased ones. */
export function replay({ sessions, database }: Services, batch: Batch): Promise<void> {
  const { session, messages, holder, deferred, flush } = batch;
  return sessions.send(session, () =>
    database.write(async (tx) => {
      if (holder) await sessions.claim(tx, session, holder);
      await sessions.add(tx, session, messages, { deferred, urgent: false, restore: true });
      if (flush) await sessions.flush(tx, session);
    }));
}
