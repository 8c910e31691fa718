// Chooses what `recall` returns: the best hits that fit and add something, the profile, and foresights in force.

import type { Foresight, Profile } from "../memory/kinds/mod.ts";
import { speakerOf } from "../memory/message.ts";
import { estimateTokens } from "../memory/text.ts";
import { tokenize } from "./index/tokenizer.ts";
import type { Context, Line } from "./packing.ts";
import type { Hit } from "./ranking/ranker.ts";

/** The share of the budget that the profile may take from hits. */
const PROFILE_SHARE = 0.25;
/** The share of the budget, and of the places, that foresights may take. */
const FORESIGHT_SHARE = 0.2;
/** With fewer places than this, all go to hits. */
const MIN_PLACES_FOR_PROFILE = 3;
/** No line is shorter than this. */
const MIN_LINE_TOKENS = 6;

export interface Recollection {
  /** Best first, each with as much of its text as was packed. */
  hits: { hit: Hit; text: string }[];
  profileText: string | null;
  foresights: Foresight[];
}

export function recollect(
  context: Context,
  query: string,
  hits: Hit[],
  { profile, inForce }: { profile: Profile | undefined; inForce: Foresight[] },
  places: number,
): Recollection {
  const hasPlace = places >= MIN_PLACES_FOR_PROFILE || hits.length === 0;
  const profileText = profile && hasPlace
    ? packProfile(context, profile, query, hits.length > 0 ? PROFILE_SHARE : 1)
    : null;
  const left = places - Number(profileText !== null);
  const foresights = packForesights(context, inForce, query, left, hits.length > 0 ? FORESIGHT_SHARE : 1);
  return { hits: packHits(context, hits, left - foresights.length), profileText, foresights };
}

/** Those that share a word with the query go first, in case not all fit. */
function relevantFirst<T>(items: T[], query: string, textOf: (item: T) => string): T[] {
  const asked = new Set(tokenize(query));
  const { relevant = [], other = [] } = Object.groupBy(
    items,
    (item) => tokenize(textOf(item)).some((term) => asked.has(term)) ? "relevant" : "other",
  );
  return [...relevant, ...other];
}

function packForesights(
  context: Context,
  inForce: Foresight[],
  query: string,
  places: number,
  share: number,
): Foresight[] {
  if (inForce.length === 0) return [];
  const kept = context.room * (1 - share);
  return relevantFirst(inForce, query, ({ text }) => text).slice(0, Math.round(places * share))
    .filter(({ text, timestamp, endDate }) => {
      const line = { label: endDate ? `foresight, until ${endDate}` : "foresight", text, time: timestamp };
      return context.room - context.cost(line) >= kept && context.add(line);
    });
}

function packProfile(context: Context, profile: Profile, query: string, share: number): string | null {
  const listed = [...profile.explicitInfo, ...profile.implicitTraits].map(({ description }) => description);
  const descriptions = [...new Set(listed.length > 0 ? listed : [profile.summary])].filter(Boolean);
  const line: Line = { label: "profile", text: "", time: undefined };
  let room = context.room * share - context.cost(line);
  line.text = relevantFirst(descriptions, query, String).filter((text) => {
    const cost = estimateTokens(`${text}\n  `);
    return cost <= room && (room -= cost) >= 0;
  }).join("\n");
  return line.text !== "" && context.add(line) ? line.text : null;
}

function packHits(context: Context, hits: Hit[], places: number): Recollection["hits"] {
  const packed: Recollection["hits"] = [];
  const repeated: Hit[] = [];
  const spoken = new Set(hits.flatMap(({ passage }) => passage.message ? passage.text : []));
  const isFull = (): boolean => packed.length >= places || context.room < MIN_LINE_TOKENS;
  // Where a fact only repeats a message, the message is kept, since it says who spoke.
  const addsNothing = ({ text }: Line): boolean =>
    spoken.has(text) || packed.some((other) => other.text.includes(text));
  for (const hit of hits) {
    if (isFull()) break;
    const line = lineOf(hit);
    if (hit.passage.message && context.has(line)) repeated.push(hit);
    else if (hit.passage.message || !addsNothing(line)) {
      const text = addFitting(context, hit, line, packed.length === 0);
      if (text !== null) packed.push({ hit, text });
    }
  }
  // Something said again takes only a place that nothing else wants, and only its date in the context.
  for (const hit of repeated) {
    if (!isFull() && context.repeat(lineOf(hit))) packed.push({ hit, text: hit.passage.text });
  }
  return packed.sort((a, b) => b.hit.score - a.hit.score);
}

/** Adds a case or a skill whole if it can, else the chunk that matched. The best hit is cut rather than left out. */
function addFitting(context: Context, { passage }: Hit, line: Line, isBest: boolean): string | null {
  if (passage.whole && context.add({ ...line, text: passage.whole })) return passage.whole;
  if (context.add(line)) return line.text;
  const text = isBest ? context.cutToFit(line) : null;
  return text !== null && context.add({ ...line, text }) ? text : null;
}

function lineOf({ passage: { kind, text, facets, message } }: Hit): Line {
  return { label: message ? speakerOf(message) : kind.replace("agent_", ""), text, time: facets.timestamp };
}
