import { z } from "zod";
import { compileFilter, readInstant } from "../memory/filter.ts";
import { caseKind, episodeKind, factKind, foresightKind, profileKind, skillKind } from "../memory/kinds/mod.ts";
import { knowledgeSpaceOf } from "../memory/owner.ts";
import type { OwnerMemory } from "../memory/owner_memory.ts";
import { formatDate } from "../memory/time.ts";
import { foresightsInForce, supersessions } from "../memory/visibility.ts";
import { Context } from "../search/packing.ts";
import type { Passage } from "../search/passages.ts";
import { recollect } from "../search/recollection.ts";
import { prepareQuery } from "../search/retrieve.ts";
import type { Services } from "../services.ts";
import { EverkeepError } from "../support/errors.ts";
import { numeric } from "../support/lenient.ts";
import { filters, hasOneOwner, ONE_OWNER, ownerFields, ownerOf, scopeFields, scopeOf } from "./fields.ts";
import { defineOperation } from "./operation.ts";
import { explainField, explanation, queryText } from "./search.ts";
import { Views } from "./views.ts";

const MAX_ITEMS = 100;
const OWN_KINDS = ["message", "fact", "episode", "profile", "foresight", "agent_case", "agent_skill"] as const;
const kindSchema = z.enum([...OWN_KINDS, "knowledge"]);

const itemSchema = z.object({
  kind: kindSchema,
  id: z.string(),
  text: z.string(),
  score: z.number().nullable(),
  timestamp: z.string().nullable(),
  session_id: z.string().nullable(),
  sender_id: z.string().nullable(),
  episode_id: z.string().nullable(),
  message_ids: z.array(z.string()).nullable(),
  superseded_by: z.string().nullable(),
  explain: explanation,
});

type RecalledItem = z.output<typeof itemSchema>;

const NO_ORIGIN = {
  timestamp: null,
  session_id: null,
  sender_id: null,
  episode_id: null,
  message_ids: null,
  superseded_by: null,
};

export const recall = defineOperation({
  method: "POST",
  path: "/memory/recall",
  summary: "Get context that is ready for a prompt",
  access: "read",
  input: z.strictObject({
    ...ownerFields,
    ...scopeFields,
    query: queryText,
    filters,
    max_tokens: numeric(z.int().min(1)).default(2000),
    top_k: numeric(z.int().min(1).max(MAX_ITEMS)).nullish(),
    kinds: z.array(kindSchema).min(1).nullish().describe("All but knowledge by default"),
    explain: explainField,
    as_of: z.union([z.number(), z.string()]).nullish().describe("Epoch milliseconds or ISO 8601: what held then"),
  }).refine(hasOneOwner, ONE_OWNER),
  output: z.object({ context: z.string(), tokens: z.int(), items: z.array(itemSchema), notices: z.array(z.string()) }),
  // Knowledge belongs to the whole scope.
  reach: (input) => ({
    scope: scopeOf(input),
    owners: input.kinds?.includes("knowledge") ? undefined : [ownerOf(input)],
  }),

  async run(input, call) {
    const { services } = call;
    const zone = services.settings.memory.timezone;
    const owner = ownerOf(input);
    const filter = compileFilter(input.filters, zone);
    const asOf = readInstant(input.as_of ?? Infinity, zone);
    if (asOf === null) {
      throw new EverkeepError("INVALID_INPUT", "Input should be epoch milliseconds or ISO 8601: as_of");
    }
    const kinds: readonly string[] = input.kinds ?? OWN_KINDS;
    const asked = { text: input.query, method: "hybrid", now: asOf === Infinity ? undefined : asOf } as const;
    const radius = input.top_k ? -1 : services.embedder.relatedCosine;
    const library = kinds.includes("knowledge")
      ? await prepareQuery(services, knowledgeSpaceOf(scopeOf(input)), asked)
      : null;
    const { index: { memory }, rank, notices } = await prepareQuery(services, owner, asked);

    const successors = memory.derived(supersessions);
    const heldThen = ({ kind, id, facets }: Passage): boolean =>
      (facets.timestamp ?? 0) <= asOf && !(kind === "fact" && (successors.get(id)?.timestamp ?? NaN) <= asOf);
    const hits = [
      ...rank({
        radius,
        admits: (passage) => kinds.includes(passage.kind) && heldThen(passage) && (filter?.(passage.facets) ?? true),
      }),
      ...library?.rank({ radius, admits: () => true }) ?? [],
    ].sort((a, b) => b.score - a.score);
    const profile = memory.all(profileKind).find(({ timestamp }) => kinds.includes("profile") && timestamp <= asOf);
    const now = asked.now ?? services.clock.now();
    const inForce =
      kinds.includes("foresight") && memory.count(foresightKind) > 0 && (input.kinds || foresees(services))
        ? foresightsInForce(memory, asOf, formatDate(now, zone)).filter((foresight) => filter?.(foresight) ?? true)
        : [];

    const context = new Context(input.max_tokens, zone);
    const packed = recollect(context, input.query, hits, { profile, inForce }, input.top_k ?? MAX_ITEMS);
    const views = new Views(memory, call);
    const items = packed.hits.map(({ hit, text }): RecalledItem => ({
      ...originOf(memory, views, hit.passage),
      text,
      score: hit.score,
      ...input.explain && { explain: hit.explain() },
    }));
    for (const foresight of packed.foresights) {
      const { text, timestamp, sessionId } = foresight;
      const origin = { ...NO_ORIGIN, timestamp: views.time(timestamp), session_id: sessionId };
      items.push({ kind: "foresight", id: views.idOf(foresightKind, foresight), ...origin, text, score: null });
    }
    if (packed.profileText) {
      items.push({ kind: "profile", id: owner.id, ...NO_ORIGIN, text: packed.profileText, score: null });
    }
    return { ...context.render(), items, notices: [...new Set([...notices, ...library?.notices ?? []])] };
  },
});

/** While the strategy is off, foresights from earlier times come only when they are asked for by kind. */
function foresees({ scheduler }: Services): boolean {
  return scheduler.registry.enabled().some(({ name }) => name === "extract_foresight");
}

function originOf(memory: OwnerMemory, views: Views, passage: Passage): Omit<RecalledItem, "text" | "score"> {
  const { kind, id, facets, group, message } = passage;
  if (kind === "knowledge") return { kind, id, ...NO_ORIGIN };
  if (kind === "agent_skill") {
    return { kind, id: views.idOf(skillKind, memory.get(skillKind, id) ?? { id }), ...NO_ORIGIN };
  }
  const successor = kind === "fact" ? memory.derived(supersessions).get(id) : undefined;
  return {
    kind,
    id: message ? id : views.idOf(kind === "fact" ? factKind : kind === "episode" ? episodeKind : caseKind, { id }),
    timestamp: views.time(facets.timestamp!),
    session_id: facets.sessionId ?? null,
    sender_id: message?.senderId ?? null,
    episode_id: group.kind === "episode" ? views.idOf(episodeKind, group) : null,
    message_ids: message ? [id] : kind === "fact" ? memory.get(factKind, id)?.messageIds ?? null : null,
    superseded_by: successor ? views.idOf(factKind, successor) : null,
  };
}
