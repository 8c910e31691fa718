// What the records know and the ranker does not: which hits say the same, which are overtaken, and which cases a skill sums up.

import { episodeKind, factKind, isCorrected, skillKind } from "../memory/kinds/mod.ts";
import type { OwnerMemory } from "../memory/owner_memory.ts";
import {
  statementsOf,
  type Successor,
  successorOfEpisode,
  successorOfFact,
  successorOfMessage,
} from "../memory/supersession.ts";
import { episodeOfFact } from "../memory/visibility.ts";
import type { OwnerIndex } from "./index/owner_index.ts";
import type { Passage, Unit } from "./index/passages.ts";
import { sentencesIn } from "./index/sentences.ts";
import { tokenize } from "./index/tokenizer.ts";
import type { Question } from "./ranking/question.ts";
import type { Hit } from "./ranking/ranker.ts";

const CASES_PER_SKILL = 2;
const COMPARED_CASES = 3;
/** A hit that is brought by another scores this much more. */
const LEAD = 1e-4;

export interface Serving {
  index: OwnerIndex;
  question: Question;
  admits(passage: Passage): boolean;
  /** Infinity for the present. */
  asOf: number;
}

/** Best first. */
export function served(hits: Hit[], serving: Serving): Hit[] {
  const { memory } = serving.index;
  if (memory.count(skillKind) > 0) return withSkillsFirst(hits, serving);
  return memory.count(factKind) > 0
    ? withoutShortEpisodes(withoutRepeats(withSuccessors(hits, serving), serving), serving)
    : hits;
}

/** What a chat model found to overtake a passage. */
export function successorOf(memory: OwnerMemory, { kind, id, message }: Passage): Successor | undefined {
  if (message) return successorOfMessage(memory, message);
  return kind === "fact"
    ? successorOfFact(memory, id)
    : kind === "episode"
    ? successorOfEpisode(memory, id)
    : undefined;
}

/** Marks what has been overtaken, and puts what holds in its stead before it. */
function withSuccessors(hits: Hit[], serving: Serving): Hit[] {
  const { index: { memory }, asOf } = serving;
  const byPassage = new Map(hits.map((hit) => [hit.passage, hit]));
  for (const hit of hits) {
    const successor = successorOf(memory, hit.passage);
    if (!successor || successor.since > asOf) continue;
    const [stated, ...others] = passagesOfSuccessor(successor, serving);
    const own = byPassage.get(hit.passage)!;
    if (successor.since === -Infinity) byPassage.delete(hit.passage);
    else if (stated) {
      byPassage.set(hit.passage, { ...own, successor: { passage: stated, since: successor.since, isSure: true } });
    }
    const passage = [stated, ...others].find((each) => each && serving.admits(each));
    if (passage) bring(byPassage, passage, hit, "successor");
  }
  return bestFirst(byPassage.values());
}

/** The fact that holds in the end, and then the messages that say it. */
function passagesOfSuccessor(first: Successor, { index, asOf }: Serving): Passage[] {
  const { memory } = index;
  let last = first;
  for (const seen = new Set<string>(); last.kind === "fact" && !seen.has(last.id);) {
    seen.add(last.id);
    const next = successorOfFact(memory, last.id);
    if (next && next.since <= asOf) last = next;
  }
  const fact = last.kind === "fact" ? memory.get(factKind, last.id) : undefined;
  const own = passagesIn(index, `episode:${fact ? episodeOfFact(memory, fact)?.id : last.id}`)
    .filter(({ kind, id }) => kind === last.kind && id === last.id);
  const sources = (fact ? statementsOf(memory, fact)[0]?.sources ?? [] : []).flatMap((source) =>
    passagesIn(index, `cell:${source.parentId}`).filter(({ id }) => id === source.messageId)
  );
  return [...own, ...sources];
}

/** Of a message and the facts drawn from it, keeps the side that says more to the query, in the better place. */
function withoutRepeats(hits: Hit[], { index: { memory }, question }: Serving): Hit[] {
  const byPassage = new Map(hits.map((hit) => [hit.passage, hit]));
  const drawn = hits.flatMap((hit) => {
    const fact = hit.passage.kind === "fact" && memory.get(factKind, hit.passage.id);
    return fact ? [{ hit, sources: statementsOf(memory, fact).flatMap(({ sources }) => sources) }] : [];
  });
  for (const source of hits) {
    const { message, text, id, facets } = source.passage;
    const facts = drawn.filter(({ hit, sources }) =>
      message && byPassage.has(hit.passage) && (hit.passage.text === text ||
        (!source.successor && sources.some((each) => each.messageId === id && each.parentId === facets.parentId)))
    ).map(({ hit }) => hit);
    if (facts.length === 0) continue;
    const said = new Set(tokenize(text));
    const stated = new Set(facts.flatMap(({ passage }) => tokenize(passage.text)));
    const shared = said.intersection(stated).size;
    const saysMore = (sentencesIn(text).length > 1 && shared < said.size / 2) ||
      question.terms.some(({ term, isFrame }) => !isFrame && said.has(term) && !stated.has(term));
    // Where the words are the same the message is kept, since it says who spoke.
    const covered = facts.filter(({ passage }) => {
      const terms = new Set(tokenize(passage.text));
      return passage.text === text || (saysMore && terms.intersection(said).size >= terms.size / 2);
    });
    const [kept, dropped] = covered.length > 0 ? [source, covered] : [facts[0], saysMore ? [] : [source]];
    for (const { passage } of dropped) byPassage.delete(passage);
    const score = Math.max(byPassage.get(kept.passage)!.score, ...dropped.map((hit) => hit.score));
    byPassage.set(kept.passage, { ...kept, score });
  }
  return bestFirst(byPassage.values());
}

/** The episode of a single exchange only retells it, unless someone has corrected it. */
function withoutShortEpisodes(hits: Hit[], { index }: Serving): Hit[] {
  const byGroup = Map.groupBy(hits, ({ passage }) => passage.group.id);
  return hits.filter(({ passage: { kind, group } }) => {
    const episode = kind === "episode" && index.memory.get(episodeKind, group.id);
    if (!episode || isCorrected(episode)) return true;
    const turns = passagesIn(index, `cell:${group.facets.parentId}`).filter(({ message }) => message?.role === "user");
    return turns.length !== 1 ||
      !byGroup.get(group.id)!.some(({ passage }) => passage.kind === "fact" || passage === turns[0]);
  });
}

/** A skill is what its cases have in common, so it goes before them and they serve as examples. */
function withSkillsFirst(hits: Hit[], { index, admits }: Serving): Hit[] {
  const byPassage = new Map(hits.map((hit) => [hit.passage, hit]));
  const best = hits.filter(({ passage }) => passage.kind === "agent_case");
  const termsOf = new Map(best.map(({ passage }) => [passage, new Set(tokenize(passage.text))]));
  const found = new Set(hits.map(({ passage }) => passage.id));
  for (const { id, sourceCaseIds } of index.memory.all(skillKind)) {
    if (!found.has(id) && !sourceCaseIds.some((each) => found.has(each))) continue;
    // A case that taught the skill nothing new is not among its sources.
    const taught = sourceCaseIds.slice(-COMPARED_CASES).flatMap((id) =>
      passagesIn(index, `agent_case:${id}`).slice(0, 1)
    )
      .map(({ text }) => new Set(tokenize(text)));
    const cases = best.filter(({ passage }) =>
      sourceCaseIds.includes(passage.id) || taught.some((terms) => isMuchTheSame(terms, termsOf.get(passage)!))
    );
    const skill = hits.find(({ passage }) => passage.kind === "agent_skill" && passage.id === id)?.passage ??
      passagesIn(index, `agent_skill:${id}`)[0];
    if (cases.length === 0 || !skill || !admits(skill)) continue;
    bring(byPassage, skill, cases[0], "its_cases");
    for (const { passage } of cases.slice(CASES_PER_SKILL)) byPassage.delete(passage);
  }
  return bestFirst(byPassage.values());
}

function isMuchTheSame(terms: Set<string>, others: Set<string>): boolean {
  return terms.intersection(others).size >= 0.6 * Math.max(terms.size, others.size);
}

/** Puts a passage just before a hit, unless it is further up already. */
function bring(hits: Map<Passage, Hit>, passage: Passage, by: Hit, reason: string): void {
  const score = Math.min(1, by.score + LEAD);
  const known = hits.get(passage) ?? { passage, score: 0, matchedWords: false, statementScores: () => [] };
  if (known.score < score) hits.set(passage, { ...known, score, explain: () => ({ [reason]: score }) });
}

function passagesIn({ units, rows }: OwnerIndex, unit: Unit): Passage[] {
  return units.get(unit)?.map((row) => rows[row]!) ?? [];
}

function bestFirst(hits: Iterable<Hit>): Hit[] {
  return [...hits].sort((a, b) => b.score - a.score);
}
