/** Names an event and carries the type of its payload. */
export interface EventType<Payload> {
  readonly name: string;
  /** Never set: it only holds the type. */
  readonly payload?: Payload;
}

/** A payload is stored as JSON. It holds ids, not users' text. */
export interface Emitted {
  name: string;
  payload: unknown;
}

export function defineEvent<Payload>(name: string): EventType<Payload> {
  return { name };
}
