import { z } from "zod";
import { readInstant } from "../../memory/filter.ts";
import { knowledgeSpaceOf } from "../../memory/owner.ts";
import type { Services } from "../services.ts";
import { EverkeepError } from "../../support/errors.ts";
import { numeric } from "../../support/lenient.ts";
import { viewerOf } from "../dialect.ts";
import {
  explainField,
  filters,
  hasOneOwner,
  ONE_OWNER,
  ownerFields,
  ownerOf,
  queryText,
  scopeFields,
  scopeOf,
} from "../fields.ts";
import { defineOperation } from "../operation.ts";
import { OWN_KINDS, recalledItemSchema, recalledKindSchema } from "../view_schemas.ts";

const MAX_ITEMS = 100;

const requestSchema = z.strictObject({
  ...ownerFields,
  ...scopeFields,
  query: queryText,
  filters,
  max_tokens: numeric(z.int().min(1)).default(2000),
  top_k: numeric(z.int().min(1).max(MAX_ITEMS)).nullish(),
  kinds: z.array(recalledKindSchema).min(1).nullish().describe("All but knowledge by default"),
  explain: explainField,
  as_of: z.union([z.number(), z.string()]).nullish().describe("Epoch milliseconds or ISO 8601: what held then"),
}).refine(hasOneOwner, ONE_OWNER);

export const recall = defineOperation({
  method: "POST",
  path: "/memory/recall",
  summary: "Get context that is ready for a prompt",
  access: "read",
  input: requestSchema,
  output: z.object({
    context: z.string(),
    tokens: z.int(),
    items: z.array(recalledItemSchema),
    notices: z.array(z.string()),
  }),
  // Knowledge belongs to the whole scope.
  reach: (input) => ({
    scope: scopeOf(input),
    owners: input.kinds?.includes("knowledge") ? undefined : [ownerOf(input)],
  }),

  async run(input, call) {
    const { services } = call;
    const { indexes, embedder, settings } = services;
    const { query: text, filters, explain: explains } = input;
    const kinds = (input.kinds ?? OWN_KINDS).filter((kind) =>
      kind !== "foresight" || input.kinds || foresees(services)
    );
    const asOf = readInstant(input.as_of ?? Infinity, settings.memory.timezone);
    if (asOf === null) {
      throw new EverkeepError("INVALID_INPUT", "Input should be epoch milliseconds or ISO 8601: as_of");
    }
    const query = { text, method: "hybrid", now: asOf === Infinity ? undefined : asOf } as const;
    const radius = input.top_k ? -1 : embedder.relatedCosine;
    const knowledge = kinds.includes("knowledge")
      ? await indexes.run("retrieve", knowledgeSpaceOf(scopeOf(input)), { ...query, radius, explains })
      : { hits: [], notices: [] };
    return await indexes.run("recall", ownerOf(input), {
      query,
      radius,
      kinds,
      filters,
      asOf,
      knowledge,
      maxTokens: input.max_tokens,
      maxItems: input.top_k ?? MAX_ITEMS,
      explains,
      viewer: viewerOf(call),
    });
  },
});

/** While the strategy is off, foresights from earlier times come only when they are asked for by kind. */
function foresees({ scheduler }: Services): boolean {
  return scheduler.registry.enabled().some(({ name }) => name === "extract_foresight");
}
