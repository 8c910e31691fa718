/** Nothing crosses scopes. */
export interface Scope {
  appId: string;
  projectId: string;
}

export const DEFAULT_SCOPE: Scope = { appId: "default", projectId: "default" };

export const TRACKS = ["user", "agent", "knowledge", "knowledge_base"] as const;

export type Track = typeof TRACKS[number];

/** Owners that hold documents: a scope's one knowledge space, whose id is empty, and its knowledge bases. */
export const LIBRARY_TRACKS: Track[] = ["knowledge", "knowledge_base"];

/** Whose memory something is. An owner has one folder, one writer and one index. */
export interface Owner extends Scope {
  track: Track;
  id: string;
}

export interface Session extends Scope {
  id: string;
  /** Set when the session is this user's own. The same id under another user, or under none, is another session. */
  userId?: string;
}

export function ownSession({ appId, projectId, id: userId }: Owner, id: string): Session {
  return { appId, projectId, id, userId };
}

/** The session of that id which belongs to whoever speaks in it. */
export function sharedSession({ appId, projectId, id }: Session): Session {
  return { appId, projectId, id };
}

export function ownerIn({ appId, projectId }: Scope, track: Track, id: string): Owner {
  return { appId, projectId, track, id };
}

export function knowledgeSpaceOf(scope: Scope): Owner {
  return ownerIn(scope, "knowledge", "");
}

// Keys are printable ASCII whatever the id holds, so that any database stores them.

export function scopeKey(scope: Scope): string {
  return `${scope.appId}/${scope.projectId}`;
}

export function ownerKey(owner: Owner): string {
  return `${scopeKey(owner)}/${owner.track}/${encodeURIComponent(owner.id)}`;
}

export function ownerOfKey(key: string): Owner {
  const [appId, projectId, track, id] = key.split("/");
  return { appId, projectId, track: track as Track, id: decodeURIComponent(id) };
}

export function sessionKey(session: Session): string {
  const shared = `${scopeKey(session)}/${encodeURIComponent(session.id)}`;
  return session.userId ? `${shared}/${encodeURIComponent(session.userId)}` : shared;
}

export function sessionOfKey(key: string): Session {
  const [appId, projectId, id, userId] = key.split("/").map(decodeURIComponent);
  return userId ? { appId, projectId, id, userId } : { appId, projectId, id };
}

/** The id that the API shows for an entry of a daily log. */
export function publicId(owner: Owner, entryId: string): string {
  return `${owner.id}_${entryId}`;
}
