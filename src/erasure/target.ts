import type { Owner, Session } from "../memory/owner.ts";

/** What to erase. Where `owner` is null, every holder's copy goes. */
export type Target =
  | { what: "owner"; owner: Owner }
  | { what: "session"; session: Session; owner: Owner | null }
  | { what: "message"; session: Session; owner: Owner | null; messageId: string }
  /** The ids of facts, of episodes and of their cells. */
  | { what: "records"; owner: Owner; ids: string[] };
