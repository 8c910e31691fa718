// The parts of `recall` that run beside an owner's index: they rank, pack and shape the answer.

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
import { mergedMetadata } from "../../memory/metadata.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { isPinned, itemsOf } from "../../memory/profile_items.ts";
import { holdsAt } from "../../memory/supersession.ts";
import { formatDate } from "../../memory/time.ts";
import { foresightsInForce } from "../../memory/visibility.ts";
import type { Passage } from "../../search/index/passages.ts";
import { overviewFor } from "../../search/overview.ts";
import { Context } from "../../search/packing.ts";
import type { Question } from "../../search/ranking/question.ts";
import { type Hit, portable, type PortableHit } from "../../search/ranking/ranker.ts";
import { isSmallTalk } from "../../search/ranking/wording.ts";
import { type Offer, recollect } from "../../search/recollection.ts";
import { DEFAULT_DEPTH, prepareQuery, type Searcher } from "../../search/retrieve.ts";
import { served, successorOf } from "../../search/serving.ts";
import type { recalledItemSchema } from "../view_schemas.ts";
import { type Viewer, Views } from "../views.ts";

type RecalledItem = z.output<typeof recalledItemSchema>;
type Origin = Omit<RecalledItem, "text" | "score">;

/** More hits than this from another owner would never be packed. */
const MAX_OFFERED = 40;
/** A served line takes about 40 tokens, so this ranks between two and three times as many passages as can fit. */
const DEPTH = { tokensEach: 15, least: 48 };

const NO_ORIGIN = {
  timestamp: null,
  session_id: null,
  sender_id: null,
  episode_id: null,
  message_ids: null,
  superseded_by: null,
  metadata: null,
};

/** What is asked of each owner. */
export interface RecallQuery {
  text: string;
  kinds: readonly string[];
  /** As the caller wrote them. */
  filters: unknown;
  /** Infinity for the present. */
  asOf: number;
  /** Null for as many as are related. */
  count: number | null;
  minScore: number;
  maxTokens: number;
  /** Messages that say just one of these are left out. */
  inPrompt: readonly string[];
  explains: boolean;
  viewer: Viewer;
}

/** What an agent or a library has to add. Its index may be in another shard, so its hits come with their origins. */
export interface Contribution {
  hits: (PortableHit & { origin: Origin })[];
  notices: string[];
}

export interface RecallRequest extends RecallQuery {
  contributions: Contribution[];
  /** The caller named the kinds, so the profile comes whether or not the query is related to memory. */
  namesKinds: boolean;
  maxItems: number;
}

export interface Recalled {
  context: string;
  tokens: number;
  items: RecalledItem[];
  notices: string[];
}

export async function contribute(searcher: Searcher, request: RecallQuery): Promise<Contribution> {
  const { hits, notices } = await hitsFor(searcher, request);
  const views = new Views(searcher.index.memory, request.viewer);
  return {
    notices,
    hits: hits.slice(0, request.count ?? MAX_OFFERED).map((hit) => ({
      ...portable(hit),
      origin: originOf(searcher.index.memory, views, hit, request.explains),
    })),
  };
}

export async function recall(searcher: Searcher, request: RecallRequest): Promise<Recalled> {
  const { index: { memory }, zone } = searcher;
  const { kinds, asOf, contributions } = request;
  const { hits, question, filter, notices } = await hitsFor(searcher, request);
  const origins = new Map(contributions.flatMap(({ hits }) => hits.map((hit) => [hit.passage, hit.origin])));
  // Cases, skills and documents have no statements.
  const contributed = contributions.map(({ hits }) =>
    hits.map((hit): Hit => ({ ...hit, explain: () => ({}), statementScores: () => [] }))
  );

  const isPersonal = hits.length > 0 || request.namesKinds || request.count !== null || question.wants.self ||
    question.wants.advice || question.wants.aboutMe;
  const offer: Offer = {
    hits: merged([hits, ...contributed]),
    profile: kinds.includes("profile") ? profileOf(memory, asOf) : [],
    isPersonal,
    foresights: kinds.includes("foresight") ? foresightsFor(searcher, filter, asOf) : [],
  };
  const context = new Context(request.maxTokens, zone);
  const packed = recollect(context, question, offer, request.maxItems);

  const views = new Views(memory, request.viewer);
  const items = packed.hits.map(({ hit, text }): RecalledItem => ({
    ...origins.get(hit.passage) ?? originOf(memory, views, hit, request.explains),
    text,
    score: hit.score,
  }));
  for (const foresight of packed.foresights) {
    const { text, timestamp, sessionId } = foresight;
    const origin = { ...NO_ORIGIN, timestamp: views.time(timestamp), session_id: sessionId };
    items.push({ kind: "foresight", id: views.idOf(foresightKind, foresight), ...origin, text, score: null });
  }
  if (packed.profileText) {
    items.push({ kind: "profile", id: memory.owner.id, ...NO_ORIGIN, text: packed.profileText, score: null });
  }
  const allNotices = new Set([...notices, ...contributions.flatMap(({ notices }) => notices)]);
  return { ...context.render(), items, notices: [...allNotices] };
}

async function hitsFor(
  searcher: Searcher,
  { text, kinds, filters, asOf, count, minScore, maxTokens, inPrompt }: RecallQuery,
): Promise<{ hits: Hit[]; question: Question; filter: Filter | null; notices: string[] }> {
  const { index, zone } = searcher;
  const now = asOf === Infinity ? searcher.now : asOf;
  const filter = compileFilter(filters, zone);
  const heldThen = ({ kind, id, facets }: Passage): boolean => {
    const fact = kind === "fact" && index.memory.get(factKind, id);
    return fact ? holdsAt(index.memory, fact, asOf) : asOf === Infinity || (facets.timestamp ?? 0) <= asOf;
  };
  const known = new Set(inPrompt.map((text) => text.trim()));
  const isKnown = ({ message }: Passage): boolean => known.size > 0 && !!message && known.has(message.text.trim());
  const admits = (passage: Passage): boolean =>
    kinds.includes(passage.kind) && heldThen(passage) && !isKnown(passage) && (filter?.(passage.facets) ?? true);
  const query = await prepareQuery(searcher, { text, method: "hybrid", now, isIgnored: isKnown });
  const within = index.rowsWithin(filters, "passage");
  const depth = Math.min(DEFAULT_DEPTH, Math.max(DEPTH.least, count ?? 0, maxTokens / DEPTH.tokensEach));
  const found = overviewFor(query, admits, now) ??
    (count === null && isSmallTalk(text)
      ? []
      : query.rank({ radius: count === null ? "related" : -1, admits, within, depth }));
  const { question, notices } = query;
  const hits = served(found, { index, question, admits, asOf }).filter(({ score }) => score >= minScore);
  return { hits, question, filter, notices };
}

/** By score, but each owner's best goes before anyone's second, so that none is crowded out of the budget. */
function merged(lists: Hit[][]): Hit[] {
  const byScore = (hits: Hit[]): Hit[] => hits.sort((a, b) => b.score - a.score);
  return [...byScore(lists.flatMap((hits) => hits.slice(0, 1))), ...byScore(lists.flatMap((hits) => hits.slice(1)))];
}

function profileOf(memory: OwnerMemory, asOf: number): Offer["profile"] {
  const profile = memory.all(profileKind).find(({ timestamp }) => timestamp <= asOf);
  if (!profile) return [];
  const items = itemsOf(profile).map((item) => ({ text: item.description, isPinned: isPinned(item) }));
  return items.length > 0 ? items : [{ text: profile.summary, isPinned: false }];
}

function foresightsFor({ index: { memory }, now, zone }: Searcher, filter: Filter | null, asOf: number): Foresight[] {
  if (memory.count(foresightKind) === 0) return [];
  const today = formatDate(asOf === Infinity ? now : asOf, zone);
  return foresightsInForce(memory, asOf, today).filter((foresight) => filter?.(foresight) ?? true);
}

function originOf(memory: OwnerMemory, views: Views, { passage, successor, explain }: Hit, explains: boolean): Origin {
  const { kind, id, facets, group, message } = passage;
  const explained = explains ? { explain: explain() } : null;
  if (kind === "knowledge") return { kind, id, ...NO_ORIGIN, ...explained };
  if (kind === "agent_skill") {
    return { kind, id: views.idOf(skillKind, memory.get(skillKind, id) ?? { id }), ...NO_ORIGIN, ...explained };
  }
  return {
    kind,
    id: message ? id : views.idOf(kind === "fact" ? factKind : kind === "episode" ? episodeKind : caseKind, { id }),
    timestamp: views.time(facets.timestamp!),
    session_id: facets.sessionId ?? null,
    sender_id: message?.senderId ?? null,
    episode_id: group.kind === "episode" ? views.idOf(episodeKind, group) : null,
    message_ids: message ? [id] : kind === "fact" ? memory.get(factKind, id)?.messageIds ?? null : null,
    superseded_by: views.successorId(successorOf(memory, passage)) ?? successor?.passage.id ?? null,
    metadata: mergedMetadata(facets.metadata),
    ...explained,
  };
}
