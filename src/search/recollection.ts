// Chooses what `recall` returns: standing instructions, the profile, foresights in force, and the best hits that fit.

import type { Foresight } from "../memory/kinds/mod.ts";
import { speakerOf } from "../memory/message.ts";
import { formatDate } from "../memory/time.ts";
import { excerptOf } from "./excerpts.ts";
import { tokenize } from "./index/tokenizer.ts";
import type { Context, Line } from "./packing.ts";
import type { Question } from "./ranking/question.ts";
import type { Hit } from "./ranking/ranker.ts";
import { countTokens } from "./tokens.ts";

/** The share of the budget that the profile may take from hits. */
const PROFILE_SHARE = 0.25;
/** The share of the budget, and of the places, that foresights may take. */
const FORESIGHT_SHARE = 0.2;
/** With fewer places than this, all go to hits. */
const MIN_PLACES_FOR_PROFILE = 3;
/** No line is shorter than this. */
const MIN_LINE_TOKENS = 8;
/** The share of the budget that a hit's excerpt aims at: the best, the next two, and any other by its speaker. */
const EXCERPT_SHARES = [0.12, 0.05, 0.05];
const EXCERPT_SHARE = { said: 0.022, reply: 0.012 };
/** After this many hits that did not fit, no more are tried. */
const MAX_MISSES = 4;

export interface Offer {
  /** Best first. */
  hits: Hit[];
  profile: { text: string; isPinned: boolean }[];
  foresights: Foresight[];
  /** Otherwise only standing instructions, and what shares a word with the query, come from the profile. */
  isPersonal: boolean;
}

export interface Recollection {
  /** Best first, each with as much of its text as was packed. */
  hits: { hit: Hit; text: string }[];
  profileText: string | null;
  foresights: Foresight[];
}

export function recollect(context: Context, question: Question, offer: Offer, places: number): Recollection {
  const { hits } = offer;
  const profile = offer.profile.filter(({ text, isPinned }) =>
    isPinned || offer.isPersonal || sharesWord(text, question)
  );
  const hasPlace = places >= MIN_PLACES_FOR_PROFILE || hits.length === 0;
  const profileText = hasPlace ? packProfile(context, profile, question, hits.length > 0 ? PROFILE_SHARE : 1) : null;
  const left = places - Number(profileText !== null);
  const foresights = packForesights(context, offer.foresights, question, left, hits.length > 0 ? FORESIGHT_SHARE : 1);
  return { hits: packHits(context, question, hits, left - foresights.length), profileText, foresights };
}

/** Those that share a word with the query go first, in case not all fit. */
function relevantFirst<T>(items: T[], question: Question, textOf: (item: T) => string): T[] {
  const { relevant = [], other = [] } = Object.groupBy(
    items,
    (item) => sharesWord(textOf(item), question) ? "relevant" : "other",
  );
  return [...relevant, ...other];
}

function sharesWord(text: string, { terms }: Question): boolean {
  const own = new Set(tokenize(text));
  return terms.some(({ term, isFrame }) => !isFrame && own.has(term));
}

function packForesights(
  context: Context,
  inForce: Foresight[],
  question: Question,
  places: number,
  share: number,
): Foresight[] {
  const kept = context.room * (1 - share);
  return relevantFirst(inForce, question, ({ text }) => text).slice(0, Math.round(places * share))
    .filter(({ text, timestamp, endDate }) => {
      const line = { label: endDate ? `foresight, until ${endDate}` : "foresight", text, time: timestamp };
      return context.room - context.cost(line) >= kept && context.add(line);
    });
}

/** Standing instructions go first, and may take more than the profile's share. */
function packProfile(context: Context, items: Offer["profile"], question: Question, share: number): string | null {
  const pinned = new Set(items.filter(({ isPinned }) => isPinned).map(({ text }) => text));
  const descriptions = relevantFirst(items.map(({ text }) => text), question, String);
  const line: Line = { label: "profile", text: "", time: undefined };
  let used = context.cost(line);
  line.text = [...new Set([...pinned, ...descriptions])].filter((text) => {
    const cost = countTokens(` ${text}\n  `);
    return text !== "" && used + cost <= context.room * (pinned.has(text) ? 1 : share) && (used += cost) > 0;
  }).join("\n");
  return line.text !== "" && context.add(line) ? line.text : null;
}

/** Each hit first gets its telling sentences, so that many fit. What room is left goes to the rest of their texts. */
function packHits(context: Context, question: Question, hits: Hit[], places: number): Recollection["hits"] {
  const packed = new Map<Hit, Line>();
  const said = new Map<string, Line>();
  const repeated: Hit[] = [];
  const keyOf = (hit: Hit): string => `${labelOf(hit, context.zone)}\n${hit.passage.text}`;
  const isFull = (): boolean => packed.size >= places || context.room < MIN_LINE_TOKENS;
  let misses = 0;
  for (const hit of hits) {
    if (isFull() || misses > MAX_MISSES) break;
    const key = keyOf(hit);
    if (said.has(key)) {
      if (hit.passage.message) repeated.push(hit);
      continue;
    }
    const line = addFitting(context, question, hit, packed.size);
    if (!line) misses++;
    else said.set(key, packed.set(hit, line).get(hit)!);
  }
  for (const [{ passage }, line] of packed) {
    if (line.text.length < passage.text.length) context.extend(line, passage.text);
  }
  // Something said again takes only a place that nothing else wants, and only its date in the context.
  for (const hit of repeated) {
    const line = { ...said.get(keyOf(hit))!, time: hit.passage.facets.timestamp };
    if (!isFull() && context.repeat(line)) packed.set(hit, line);
  }
  return [...packed].map(([hit, { text }]) => ({ hit, text })).sort((a, b) => b.hit.score - a.hit.score);
}

/** Adds a case or a skill whole if it can, and a message as an excerpt. The best hit is cut rather than left out. */
function addFitting(context: Context, question: Question, hit: Hit, place: number): Line | null {
  const { whole, text, message, facets } = hit.passage;
  const label = labelOf(hit, context.zone);
  const added = (text: string | null | undefined): Line | null => {
    if (!text) return null;
    const line = { label, text, time: facets.timestamp, source: hit.passage };
    return context.add(line) ? line : null;
  };
  const share = EXCERPT_SHARES[place] ?? EXCERPT_SHARE[message && message.role !== "user" ? "reply" : "said"];
  const excerpt = (): string => excerptOf(hit, question, context.budget * share);
  const cut = (): string | null => context.cutToFit({ label, text: excerpt(), time: facets.timestamp });
  return added(whole) ?? added(message ? null : text) ?? added(excerpt()) ?? added(place === 0 ? cut() : null);
}

function labelOf({ passage: { kind, message }, successor }: Hit, zone: string): string {
  const name = message ? speakerOf(message) : kind.replace("agent_", "");
  if (!successor) return name;
  const date = formatDate(successor.since, zone);
  return `${name} (${successor.isSure ? "" : "likely "}superseded on ${date})`;
}
