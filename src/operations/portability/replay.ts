import type { Owner, Session } from "../../memory/owner.ts";
import type { IncomingMessage } from "../../store/catalogue/identities.ts";
import type { Services } from "../services.ts";

export interface Batch {
  session: Session;
  messages: IncomingMessage[];
  /** Whose they are if no user speaks. */
  holder?: Owner;
  deferred: boolean;
  flush: boolean;
}

/** Buffers messages that were acknowledged elsewhere. Those that the session has are left out, but not erased ones. */
export async function replay({ sessions }: Services, { session, holder, ...batch }: Batch): Promise<void> {
  await sessions.send(session, { type: "add", ...batch, claimant: holder, restore: true });
}
