import type { Owner, Session } from "../../memory/owner.ts";

/** What to erase. Where `owner` is null, every holder's copy goes. */
export type Target =
  | { what: "owner"; owner: Owner }
  | { what: "session"; session: Session; owner: Owner | null }
  | { what: "message"; session: Session; owner: Owner | null; messageId: string }
  /** The ids of facts, of episodes and of their cells. */
  | { what: "records"; owner: Owner; ids: string[] };

/** Whether its owner, or everyone, leaves the sessions that it touches, rather than lose a part of them. */
export function takesWholeSessions({ what }: Target): boolean {
  return what === "owner" || what === "session";
}

export function sessionNamed(target: Target, id: string): Session {
  const { appId, projectId } = "session" in target ? target.session : target.owner;
  return { appId, projectId, id };
}
