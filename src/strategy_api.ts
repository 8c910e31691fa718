// Everything that a strategy needs, ours or a user's.

import type { Strategy } from "./ome/strategy.ts";
import type { Services } from "./services.ts";

export * from "./memory/events.ts";
export * from "./memory/kinds/mod.ts";
export * from "./memory/message.ts";
export * from "./memory/owner.ts";
export * from "./memory/transcript.ts";
export * from "./memory/visibility.ts";
export { onEvent } from "./ome/strategy.ts";
export { findDrift } from "./sessions/drift.ts";
export { dropCell, messagesIn } from "./store/cells.ts";
export { defineEvent } from "./support/events.ts";
export type { Services };

export function defineStrategy<Payload>(strategy: Strategy<Payload, Services>): Strategy<Payload, Services> {
  return strategy;
}
