import { AsyncLocalStorage } from "node:async_hooks";
import type { Usage } from "../store/runs/claims.ts";
import { onModelCall } from "../support/model_calls.ts";

/** The attempt, and any steps within it, on whose behalf the current code runs. */
const accounts = new AsyncLocalStorage<Usage[]>();

onModelCall(({ kind, inputTokens, outputTokens }) => {
  // Embedding is shared work that a run may merely have woken.
  if (kind !== "chat") return;
  for (const usage of accounts.getStore() ?? []) {
    usage.calls++;
    usage.inputTokens += inputTokens;
    usage.outputTokens += outputTokens;
  }
});

export function noUsage(): Usage {
  return { calls: 0, inputTokens: 0, outputTokens: 0 };
}

/** Adds the chat calls that `work` makes to each of these. */
export function chargedTo<T>(usages: Usage[], work: () => T): T {
  return accounts.run(usages, work);
}
