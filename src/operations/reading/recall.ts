import { z } from "zod";
import { readInstant } from "../../memory/filter.ts";
import { knowledgeSpaceOf, type Owner } from "../../memory/owner.ts";
import { EverkeepError } from "../../support/errors.ts";
import { numeric } from "../../support/lenient.ts";
import { explainField, filters, ownerFields, ownerOf, queryText, scopeFields, scopeOf } from "../fields.ts";
import { knowledgeId, openBase } from "../knowledge/bases.ts";
import { defineOperation, viewerOf } from "../operation.ts";
import type { Services } from "../services.ts";
import { OWN_KINDS, recalledItemSchema, recalledKindSchema } from "../view_schemas.ts";
import type { Contribution } from "./recall_job.ts";

const MAX_ITEMS = 100;
const MAX_BASES = 8;
/** What an agent adds to a user's memory. Its messages are other users' conversations. */
const EXPERIENCE = ["agent_case", "agent_skill"];

const requestSchema = z.strictObject({
  ...ownerFields,
  ...scopeFields,
  query: queryText,
  filters,
  max_tokens: numeric(z.int().min(1)).default(2000),
  top_k: numeric(z.int().min(1).max(MAX_ITEMS)).nullish(),
  min_score: numeric(z.number().min(0).max(1)).nullish(),
  in_prompt: z.array(z.string()).max(5000).nullish()
    .describe("Texts that the prompt already has: messages that say just that are left out"),
  knowledge_base_ids: z.array(knowledgeId).max(MAX_BASES).nullish().describe("Knowledge bases to draw on as well"),
  kinds: z.array(recalledKindSchema).min(1).nullish().describe("All but knowledge by default"),
  explain: explainField,
  as_of: z.union([z.number(), z.string()]).nullish().describe("Epoch milliseconds or ISO 8601: what held then"),
}).refine(({ user_id, agent_id }) => user_id || agent_id, "Value error, user_id or agent_id must be provided");

export const recall = defineOperation({
  summary: "Get context that is ready for a prompt",
  access: "read",
  showsConversations: true,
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
    owners: input.kinds?.includes("knowledge") ? undefined : ownersOf(input),
  }),

  async run(input, call) {
    const { services } = call;
    const { indexes, settings } = services;
    const { query: text, filters, explain: explains } = input;
    const kinds = (input.kinds ?? OWN_KINDS).filter((kind) =>
      kind !== "foresight" || input.kinds || foresees(services)
    );
    const asOf = readInstant(input.as_of ?? Infinity, settings.memory.timezone, "end");
    if (asOf === null) {
      throw new EverkeepError("INVALID_INPUT", "Input should be epoch milliseconds or ISO 8601: as_of");
    }
    const [owner, agent] = ownersOf(input);
    const libraries = [
      ...kinds.includes("knowledge") ? [knowledgeSpaceOf(scopeOf(input))] : [],
      ...await Promise.all([...new Set(input.knowledge_base_ids)].map(async (id) => (await openBase(call, id)).owner)),
    ];
    const count = input.top_k ?? null;
    const query = {
      text,
      kinds,
      filters,
      asOf,
      count,
      minScore: input.min_score ?? 0,
      maxTokens: input.max_tokens,
      inPrompt: input.in_prompt ?? [],
      explains,
      viewer: viewerOf(call),
    };
    // Filters pick among the user's conversations, of which skills and documents are no part.
    const contribution = (from: Owner, kinds: string[]): Promise<Contribution> =>
      indexes.run("contribute", from, { ...query, kinds, filters: null });
    const contributions = await Promise.all([
      ...agent ? [contribution(agent, kinds.filter((kind) => EXPERIENCE.includes(kind)))] : [],
      ...libraries.map((library) => contribution(library, ["knowledge"])),
    ]);
    return await indexes.run("recall", owner, {
      ...query,
      contributions,
      namesKinds: Boolean(input.kinds),
      maxItems: count ?? MAX_ITEMS,
    });
  },
});

/** The user, the agent, or both in that order. */
function ownersOf(input: z.output<typeof requestSchema>): Owner[] {
  return input.user_id && input.agent_id ? [ownerOf(input), ownerOf({ ...input, user_id: null })] : [ownerOf(input)];
}

/** While the strategy is off, foresights from earlier times come only when they are asked for by kind. */
function foresees({ scheduler }: Services): boolean {
  return scheduler.registry.enabled().some(({ name }) => name === "extract_foresight");
}
