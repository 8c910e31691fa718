// The part of `recall` that runs beside the owner's index: it ranks, packs and shapes the answer.

import type { z } from "zod";
import { compileFilter, type Filter } from "../../memory/filter.ts";
import {
  caseKind,
  episodeKind,
  factKind,
  type Foresight,
  foresightKind,
  profileKind,
  skillKind,
} from "../../memory/kinds/mod.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { formatDate } from "../../memory/time.ts";
import { holdsAt, successorOfFact } from "../../memory/supersession.ts";
import { foresightsInForce } from "../../memory/visibility.ts";
import type { Passage } from "../../search/index/passages.ts";
import type { Retrieval } from "../../search/jobs.ts";
import { Context } from "../../search/packing.ts";
import { recollect, type Recollection } from "../../search/recollection.ts";
import { prepareQuery, type Query, type Searcher } from "../../search/retrieve.ts";
import type { recalledItemSchema } from "../view_schemas.ts";
import { type Viewer, Views } from "../views.ts";

type RecalledItem = z.output<typeof recalledItemSchema>;

const NO_ORIGIN = {
  timestamp: null,
  session_id: null,
  sender_id: null,
  episode_id: null,
  message_ids: null,
  superseded_by: null,
};

export interface RecallRequest {
  query: Query;
  radius: number;
  kinds: readonly string[];
  /** As the caller wrote them. */
  filters: unknown;
  /** Infinity for the present. */
  asOf: number;
  /** What the scope's knowledge has to offer. It is another owner, whose index may be in another shard. */
  knowledge: Retrieval;
  maxTokens: number;
  maxItems: number;
  explains: boolean;
  viewer: Viewer;
}

export interface Recalled {
  context: string;
  tokens: number;
  items: RecalledItem[];
  notices: string[];
}

export async function recall(searcher: Searcher, request: RecallRequest): Promise<Recalled> {
  const { index: { memory }, zone } = searcher;
  const { query, radius, kinds, asOf, knowledge } = request;
  const filter = compileFilter(request.filters, zone);
  const { rank, notices } = await prepareQuery(searcher, query);
  const heldThen = ({ kind, id, facets }: Passage): boolean => {
    const fact = kind === "fact" && memory.get(factKind, id);
    return fact ? holdsAt(memory, fact, asOf) : (facets.timestamp ?? 0) <= asOf;
  };
  const admits = (passage: Passage): boolean =>
    kinds.includes(passage.kind) && heldThen(passage) && (filter?.(passage.facets) ?? true);
  const hits = [...rank({ radius, admits }), ...knowledge.hits.map((hit) => ({ ...hit, explain: () => hit.shares }))]
    .sort((a, b) => b.score - a.score);

  const profile = memory.all(profileKind).find(({ timestamp }) => kinds.includes("profile") && timestamp <= asOf);
  const inForce = kinds.includes("foresight") ? foresightsFor(searcher, filter, asOf) : [];
  const context = new Context(request.maxTokens, zone);
  const packed = recollect(context, query.text, hits, { profile, inForce }, request.maxItems);
  return {
    ...context.render(),
    items: itemsIn(packed, memory, new Views(memory, request.viewer), request.explains),
    notices: [...new Set([...notices, ...knowledge.notices])],
  };
}

function foresightsFor({ index: { memory }, now, zone }: Searcher, filter: Filter | null, asOf: number): Foresight[] {
  if (memory.count(foresightKind) === 0) return [];
  const today = formatDate(asOf === Infinity ? now : asOf, zone);
  return foresightsInForce(memory, asOf, today).filter((foresight) => filter?.(foresight) ?? true);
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
  const successor = kind === "fact" ? successorOfFact(memory, id) : undefined;
  return {
    kind,
    id: message ? id : views.idOf(kind === "fact" ? factKind : kind === "episode" ? episodeKind : caseKind, { id }),
    timestamp: views.time(facets.timestamp!),
    session_id: facets.sessionId ?? null,
    sender_id: message?.senderId ?? null,
    episode_id: group.kind === "episode" ? views.idOf(episodeKind, group) : null,
    message_ids: message ? [id] : kind === "fact" ? memory.get(factKind, id)?.messageIds ?? null : null,
    superseded_by: views.successorId(successor),
  };
}
