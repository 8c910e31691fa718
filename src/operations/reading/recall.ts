import { z } from "zod";
import { compileFilter, type Filter, readInstant } from "../../memory/filter.ts";
import {
  caseKind,
  episodeKind,
  factKind,
  type Foresight,
  foresightKind,
  profileKind,
  skillKind,
} from "../../memory/kinds/mod.ts";
import { knowledgeSpaceOf } from "../../memory/owner.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { formatDate } from "../../memory/time.ts";
import { foresightsInForce, supersessions } from "../../memory/visibility.ts";
import type { Passage } from "../../search/index/passages.ts";
import { Context } from "../../search/packing.ts";
import type { Hit } from "../../search/ranking/ranker.ts";
import { recollect, type Recollection } from "../../search/recollection.ts";
import { prepareQuery } from "../../search/retrieve.ts";
import type { Services } from "../services.ts";
import { EverkeepError } from "../../support/errors.ts";
import { numeric } from "../../support/lenient.ts";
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
import { Views } from "../views.ts";
import { explanation } from "./search_results.ts";

const MAX_ITEMS = 100;
const OWN_KINDS = ["message", "fact", "episode", "profile", "foresight", "agent_case", "agent_skill"] as const;
const kindSchema = z.enum([...OWN_KINDS, "knowledge"]);

const requestSchema = z.strictObject({
  ...ownerFields,
  ...scopeFields,
  query: queryText,
  filters,
  max_tokens: numeric(z.int().min(1)).default(2000),
  top_k: numeric(z.int().min(1).max(MAX_ITEMS)).nullish(),
  kinds: z.array(kindSchema).min(1).nullish().describe("All but knowledge by default"),
  explain: explainField,
  as_of: z.union([z.number(), z.string()]).nullish().describe("Epoch milliseconds or ISO 8601: what held then"),
}).refine(hasOneOwner, ONE_OWNER);

type RecallRequest = z.output<typeof requestSchema>;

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

/** What a request lets through. */
interface Wanted {
  kinds: readonly string[];
  filter: Filter | null;
  /** Infinity for the present. */
  asOf: number;
}

export const recall = defineOperation({
  method: "POST",
  path: "/memory/recall",
  summary: "Get context that is ready for a prompt",
  access: "read",
  input: requestSchema,
  output: z.object({ context: z.string(), tokens: z.int(), items: z.array(itemSchema), notices: z.array(z.string()) }),
  // Knowledge belongs to the whole scope.
  reach: (input) => ({
    scope: scopeOf(input),
    owners: input.kinds?.includes("knowledge") ? undefined : [ownerOf(input)],
  }),

  async run(input, call) {
    const { services } = call;
    const zone = services.settings.memory.timezone;
    const wanted = wantedBy(input, zone);
    const { memory, hits, notices } = await rankedFor(services, input, wanted);
    const profile = memory.all(profileKind).find(({ timestamp }) =>
      wanted.kinds.includes("profile") && timestamp <= wanted.asOf
    );
    const inForce = input.kinds || foresees(services) ? foresightsFor(services, memory, wanted) : [];
    const context = new Context(input.max_tokens, zone);
    const packed = recollect(context, input.query, hits, { profile, inForce }, input.top_k ?? MAX_ITEMS);
    return { ...context.render(), items: itemsIn(packed, memory, new Views(memory, call), input.explain), notices };
  },
});

function wantedBy({ kinds, filters, as_of }: RecallRequest, zone: string): Wanted {
  const filter = compileFilter(filters, zone);
  const asOf = readInstant(as_of ?? Infinity, zone);
  if (asOf === null) throw new EverkeepError("INVALID_INPUT", "Input should be epoch milliseconds or ISO 8601: as_of");
  return { kinds: kinds ?? OWN_KINDS, filter, asOf };
}

/** The owner's passages that held at the time and, if it is wanted, the scope's knowledge. Best first. */
async function rankedFor(
  services: Services,
  request: RecallRequest,
  { kinds, filter, asOf }: Wanted,
): Promise<{ memory: OwnerMemory; hits: Hit[]; notices: string[] }> {
  const asked = { text: request.query, method: "hybrid", now: asOf === Infinity ? undefined : asOf } as const;
  const radius = request.top_k ? -1 : services.embedder.relatedCosine;
  const library = kinds.includes("knowledge")
    ? await prepareQuery(services, knowledgeSpaceOf(scopeOf(request)), asked)
    : null;
  const { index: { memory }, rank, notices } = await prepareQuery(services, ownerOf(request), asked);
  const successors = memory.derived(supersessions);
  const heldThen = ({ kind, id, facets }: Passage): boolean =>
    (facets.timestamp ?? 0) <= asOf && !(kind === "fact" && (successors.get(id)?.timestamp ?? NaN) <= asOf);
  const admits = (passage: Passage): boolean =>
    kinds.includes(passage.kind) && heldThen(passage) && (filter?.(passage.facets) ?? true);
  const hits = [...rank({ radius, admits }), ...library?.rank({ radius, admits: () => true }) ?? []];
  return {
    memory,
    hits: hits.sort((a, b) => b.score - a.score),
    notices: [...new Set([...notices, ...library?.notices ?? []])],
  };
}

function foresightsFor(
  { clock, settings }: Services,
  memory: OwnerMemory,
  { kinds, filter, asOf }: Wanted,
): Foresight[] {
  if (!kinds.includes("foresight") || memory.count(foresightKind) === 0) return [];
  const today = formatDate(asOf === Infinity ? clock.now() : asOf, settings.memory.timezone);
  return foresightsInForce(memory, asOf, today).filter((foresight) => filter?.(foresight) ?? true);
}

/** While the strategy is off, foresights from earlier times come only when they are asked for by kind. */
function foresees({ scheduler }: Services): boolean {
  return scheduler.registry.enabled().some(({ name }) => name === "extract_foresight");
}

function itemsIn(packed: Recollection, memory: OwnerMemory, views: Views, explains: boolean): RecalledItem[] {
  const items = packed.hits.map(({ hit, text }): RecalledItem => ({
    ...originOf(memory, views, hit.passage),
    text,
    score: hit.score,
    ...explains && { explain: hit.explain() },
  }));
  for (const foresight of packed.foresights) {
    const { text, timestamp, sessionId } = foresight;
    const origin = { ...NO_ORIGIN, timestamp: views.time(timestamp), session_id: sessionId };
    items.push({ kind: "foresight", id: views.idOf(foresightKind, foresight), ...origin, text, score: null });
  }
  if (packed.profileText) {
    items.push({ kind: "profile", id: memory.owner.id, ...NO_ORIGIN, text: packed.profileText, score: null });
  }
  return items;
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
