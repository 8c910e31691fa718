// Everything that a strategy needs, ours or a user's. Theirs import it as "everkeep/strategy".

import type { Owner } from "../memory/owner.ts";
import type { Run } from "../ome/run.ts";
import type { Strategy, StrategyOptions } from "../ome/strategy.ts";
import type { Services } from "../operations/services.ts";
import type { Draft } from "../store/draft.ts";

export { z } from "zod";
export * from "../memory/clusters.ts";
export * from "../memory/events.ts";
export * from "../memory/facts.ts";
export * from "../memory/forgetting.ts";
export * from "../memory/kinds/mod.ts";
export * from "../memory/likeness.ts";
export * from "../memory/message.ts";
export * from "../memory/owner.ts";
export * from "../memory/profile_items.ts";
export * from "../memory/receipts.ts";
export * from "../memory/stop_words.ts";
export * from "../memory/supersession.ts";
export * from "../memory/text.ts";
export * from "../memory/time.ts";
export * from "../memory/transcript.ts";
export * from "../memory/visibility.ts";
export type { OwnerMemory } from "../memory/owner_memory.ts";
export { ChatError } from "../support/chat.ts";
export { turnsOf } from "../providers/models/prompts.ts";
export { addScaled, dot, normalized } from "../providers/models/vectors.ts";
export type { Labels } from "../ome/strategy.ts";
export { onCron, onEvent, onIdle, onManual, type Tick } from "../ome/triggers.ts";
export { datingOf } from "../search/ranking/periods.ts";
export { findDrift } from "../sessions/drift.ts";
export { isBarredFrom } from "../sessions/tombstones.ts";
export { dropCell, messagesHeldBy, messagesIn } from "../store/cells.ts";
export { allUsers } from "../store/catalogue/users.ts";
export { EverkeepError } from "../support/errors.ts";
export { defineEvent } from "../support/events.ts";
export { digest } from "../support/hash.ts";
export type { Draft, Services };

export interface StrategyRun<Payload> extends Run<Payload> {
  /** A step that writes to an owner's memory, exactly once. `plan` holds their lock: keep model calls out of it. */
  commit<T>(name: string, owner: Owner, plan: (draft: Draft) => Promise<T>): Promise<T>;
}

export interface StrategyDefinition<Payload> extends StrategyOptions<Payload, Services> {
  execute(run: StrategyRun<Payload>, services: Services): Promise<void>;
}

export function defineStrategy<Payload>(definition: StrategyDefinition<Payload>): Strategy<Payload, Services> {
  return {
    ...definition,
    execute(run, services): Promise<void> {
      const commit: StrategyRun<Payload>["commit"] = (name, owner, plan) =>
        services.writer.commit(owner, plan, run.once(name));
      return definition.execute(Object.assign(run, { commit }), services);
    },
  };
}
