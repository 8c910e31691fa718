import {
  type Context,
  defineStrategy,
  deletedSketches,
  type Draft,
  type Episode,
  episodeKind,
  type EpisodeWritten,
  type Fact,
  factKind,
  factsKnownTo,
  factsOf,
  factsSuperseded,
  factsWritten,
  forgettingKind,
  formatDate,
  HOLDOVER,
  idsToForget,
  isDone,
  isNarrated,
  opening,
  type OwnerMemory,
  profileKind,
  profileOutdated,
  receiptFor,
  receiptKind,
  revised,
  sketchesMatch,
  sketchOf,
  speakerOf,
  traceOf,
  withoutEpisodes,
  wordingOf,
  wordsOf,
} from "../src/sdk/strategy.ts";
import { askInParts, numbered } from "./shared/asking.ts";
import { claimsSchema, type Findings, findingsIn } from "./shared/claims.ts";
import { type Material, materialOf } from "./shared/material.ts";
import { ON_EPISODE_NARRATED, perOwner, stillSay } from "./shared/owner_runs.ts";

/** Enough of a known fact to know it by. */
const SHOWN_LENGTH = 160;
/** So many known facts go into a prompt, however long the history. */
const MAX_KNOWN = 24;
const MAX_QUERIES = 10;
const MAX_QUERY_LENGTH = 1000;

/** People tell of a change in these obliquely, in words that do not find the old value. So it is always shown. */
const MAINSTAYS = ["Where do I live?", "Where do I work, and as what?"];
const FACTS_PER_MAINSTAY = 2;
const RIVALS_PER_ATTRIBUTE = 4;

const wordings = new WeakMap<Fact, string>();

export const extractAtomicFacts = defineStrategy<EpisodeWritten>({
  name: "extract_atomic_facts",
  description:
    "Draws dated, sourced facts from an episode, supersedes those that they contradict, and hides on request",
  ...ON_EPISODE_NARRATED,
  // One at a time, so that each conversation is compared with the facts of the one before.
  key: perOwner("facts"),

  async execute(run, context): Promise<void> {
    const { owner, episodeId } = run.payload;
    const zone = context.settings.memory.timezone;
    const memory = await context.reader.open(owner);
    const episode = memory.get(episodeKind, episodeId);
    if (!context.chat || !episode || !isNarrated(episode) || isDone(memory, "facts", episode)) return;

    const material = materialOf(memory, episode, zone);
    const read = async (known: Fact[]): Promise<Findings> => {
      const listed = numbered(
        known.map(({ timestamp, text }) => `(${formatDate(timestamp, zone)}) ${opening(text, SHOWN_LENGTH)}`),
      );
      const answers = saysNothing(material) ? [] : await askInParts(run, context, {
        name: "facts",
        schema: claimsSchema,
        slot: "fact_extract",
        placeholder: "conversation",
        context: `${material.notes}\n\nKnown facts, each with the day it was said:\n${listed || "None."}`,
        data: material.text,
      });
      return findingsIn(answers, { owner, episode, messages: material.messages, known, zone });
    };

    const all = factsKnownTo(memory, episode);
    const closest = await closestFacts(context, memory, all, statementsIn(material));
    const first = await read(closest);
    // A new value that replaced nothing may only have missed the old one. That is rare, and worth a second reading.
    const unmatched = first.facts.flatMap(({ attribute, contradicts }) =>
      contradicts.length > 0 ? [] : attribute ?? []
    );
    const rivals = unseenRivals(all, closest, unmatched);
    const findings = rivals.length > 0 ? await read([...closest, ...rivals]) : first;

    await run.commit("save", owner, async (draft) => {
      if (!await stillSay(draft, episode)) return;
      await saveFacts(draft, episode, findings);
      if (findings.forget.messages.length > 0) await forget(draft, episode, findings.forget, context.clock.now());
    });
  },
});

function statementsIn({ messages, text }: Material): string[] {
  return messages.length > 0
    ? messages.filter(({ role }) => role === "user").map((message) => `${speakerOf(message)}: ${message.text}`)
    : text.split(/(?<=[.。\n])/);
}

/** "Hm" and "thanks" are not worth a call, which could only invent something. */
function saysNothing({ messages, text }: Material): boolean {
  return messages.length > 0 ? messages.every(({ text }) => text.length < 12 && wordsOf(text).length < 2) : text === "";
}

/** Leaves out facts that are already known, and those that the user once deleted. */
async function saveFacts(draft: Draft, episode: Episode, { facts, restated }: Findings): Promise<void> {
  const memory = await draft.memory();
  const stored = byWording([...factsKnownTo(memory, episode), ...factsOf(memory, episode)]);
  const deleted = deletedSketches(memory, episode);
  const repeated = new Set(restated);
  const added: Fact[] = [];
  for (const fact of facts) {
    const wording = wordingOf(fact.text);
    if (stored.has(wording)) repeated.add(stored.get(wording)!);
    else if (!deleted.some((sketch) => sketchesMatch(sketch, sketchOf(fact.text)))) {
      added.push(await draft.add(factKind, fact));
      stored.set(wording, added.at(-1)!);
    }
  }
  const contradicted = added.flatMap(({ contradicts }) => contradicts);
  const uses = [...repeated].filter(({ id, parentId }) => parentId !== episode.id && !contradicted.includes(id));
  await draft.add(
    receiptKind,
    receiptFor("facts", episode, { made: added.map(traceOf), uses: uses.map(({ id }) => id) }),
  );
  for (const { id, work } of memory.childrenOf(receiptKind, episode.id)) {
    if (work === HOLDOVER) await draft.remove(receiptKind, id);
  }
  const ids = added.map(({ id }) => id);
  if (ids.length > 0) draft.emit(factsWritten, { owner: draft.owner, episodeId: episode.id, ids });
  if (contradicted.length > 0 || episode.parentType === "cluster") draft.emit(factsSuperseded, { owner: draft.owner });
}

/** The profile loses what it drew from the episodes concerned, and reads what is left of them again. */
async function forget(draft: Draft, episode: Episode, request: Findings["forget"], now: number): Promise<void> {
  const memory = await draft.memory();
  // A request that has been undone stays undone when its episode is read again.
  if (memory.all(forgettingKind).some(({ askedIn, restoredAt }) => askedIn === episode.id && restoredAt)) return;
  const hides = idsToForget(memory, episode, request.messages, request.facts);
  await draft.add(forgettingKind, {
    timestamp: episode.timestamp,
    parentId: null,
    askedIn: episode.id,
    hides,
    restoredAt: null,
  });

  const profile = memory.get(profileKind, draft.owner.id);
  const trimmed = profile && withoutEpisodes(profile, (id) => hides.includes(id));
  if (trimmed && trimmed !== profile) await draft.put(profileKind, revised(trimmed, now));
  for (const { id, work } of hides.flatMap((id) => memory.childrenOf(receiptKind, id))) {
    if (work === "profile") await draft.remove(receiptKind, id);
  }
  draft.emit(profileOutdated, { owner: draft.owner });
}

function byWording(facts: readonly Fact[]): Map<string, Fact> {
  return new Map(facts.map((fact) => [wordings.getOrInsertComputed(fact, ({ text }) => wordingOf(text)), fact]));
}

/** The facts that these statements are likeliest to repeat or contradict. Each statement's best come first. */
async function closestFacts(
  context: Context,
  memory: OwnerMemory,
  facts: Fact[],
  statements: string[],
): Promise<Fact[]> {
  if (facts.length <= MAX_KNOWN) return facts;
  const byId = new Map(facts.map((fact) => [fact.id, fact]));
  // They are few, where a list of the others would grow with the history.
  const except = new Set(memory.all(factKind).flatMap(({ id }) => byId.has(id) ? [] : id));
  const ranked = async (text: string, depth: number): Promise<{ rank: number; fact: Fact }[]> => {
    const found = await context.reader.search(memory.owner, { text, limit: MAX_KNOWN, kinds: ["fact"], except });
    return found.filter(({ id }) => byId.has(id)).slice(0, depth).map(({ id }, rank) => ({
      rank,
      fact: byId.get(id)!,
    }));
  };
  const groups = Map.groupBy(statements, (_, at) => Math.floor(at * MAX_QUERIES / statements.length));
  const queries = [...groups.values()].map((group) =>
    group.map((statement) => statement.slice(0, MAX_QUERY_LENGTH / group.length)).join("\n").toWellFormed()
  );
  // One at a time: users' searches share the embedder, and would wait behind them all.
  const rankings = [
    ...await Array.fromAsync(MAINSTAYS, (question) => ranked(question, FACTS_PER_MAINSTAY)),
    ...await Array.fromAsync(queries, (query) => ranked(query, MAX_KNOWN)),
  ];
  return [...new Set(rankings.flat().sort((a, b) => a.rank - b.rank).map(({ fact }) => fact))].slice(0, MAX_KNOWN);
}

/**
 * The facts that the model was not shown and that give another value for one of these attributes. Of each attribute
 * only the latest few count: it has one value at a time, though several people may each have theirs.
 */
function unseenRivals(facts: Fact[], shown: Fact[], attributes: string[]): Fact[] {
  return [...new Set(attributes)].flatMap((attribute) =>
    facts.filter((fact) => fact.attribute === attribute && !shown.includes(fact))
      .sort((a, b) => b.timestamp - a.timestamp).slice(0, RIVALS_PER_ATTRIBUTE)
  ).slice(0, MAX_KNOWN);
}
