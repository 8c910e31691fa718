import { z } from "zod";
import {
  contentHash,
  defineStrategy,
  deletedSketches,
  type Draft,
  type Episode,
  episodeKind,
  type EpisodeWritten,
  type Fact,
  factKind,
  factsOf,
  factsSuperseded,
  formatDate,
  isDone,
  isTold,
  type Message,
  opening,
  receiptFor,
  receiptKind,
  sketchesMatch,
  sketchOf,
  speakerOf,
  standingFacts,
  timeOf,
  traceOf,
  type Unsaved,
  wordingOf,
  wordsOf,
} from "../src/sdk/strategy.ts";
import { withAbsoluteDate } from "./shared/absolute_dates.ts";
import { askInParts, numbered, numbers, picked } from "./shared/asking.ts";
import { byWording, closestFacts } from "./shared/known_facts.ts";
import { type Material, materialOf } from "./shared/material.ts";
import { ON_EPISODE_TOLD, perOwner, stillSay } from "./shared/owner_runs.ts";

/** Enough of a known fact to know it by. */
const SHOWN_LENGTH = 160;

const claimSchema = z.object({ text: z.string(), messages: numbers, supersedes: numbers });
const answerSchema = z.object({ facts: z.array(claimSchema), restated: numbers });

export const extractAtomicFacts = defineStrategy<EpisodeWritten>({
  name: "extract_atomic_facts",
  description: "Draws dated, sourced facts from an episode, and supersedes those that they contradict",
  ...ON_EPISODE_TOLD,
  // One at a time, so that each conversation is compared with the facts of the one before.
  key: perOwner("facts"),

  async execute(run, services): Promise<void> {
    const { owner, episodeId } = run.payload;
    const zone = services.settings.memory.timezone;
    const memory = await services.reader.open(owner);
    const episode = memory.get(episodeKind, episodeId);
    if (!services.chat || !episode || !isTold(episode) || isDone(memory, "facts", episode)) return;

    const material = materialOf(memory, episode, zone);
    const known = await closestFacts(services, owner, standingFacts(memory, episode.timestamp), statementsIn(material));
    const listed = numbered(
      known.map(({ timestamp, text }) => `(${formatDate(timestamp, zone)}) ${opening(text, SHOWN_LENGTH)}`),
    );
    const answers = saysNothing(material) ? [] : await askInParts(run, services, {
      name: "facts",
      schema: answerSchema,
      slot: "fact_extract",
      placeholder: "conversation",
      context: `${material.notes}\n\nKnown facts, each with the day it was said:\n${listed || "None."}`,
      data: material.text,
    });

    const check = checker(episode, material, known, zone);
    const facts = answers.flatMap((answer) => answer.facts).flatMap(check);
    const restated = picked(known, answers.flatMap((answer) => answer.restated));
    await run.commit("save", owner, (draft) => save(draft, episode, facts, restated));
  },
});

function statementsIn({ messages, text }: Material): string[] {
  return messages.length > 0
    ? messages.filter(({ role }) => role === "user").map((message) => `${speakerOf(message)}: ${message.text}`)
    : text.split(/(?<=[.。\n])/);
}

/** "Hm" and "thanks" are not worth a call, which could only invent something. */
function saysNothing({ messages }: Material): boolean {
  return messages.length > 0 && messages.every(({ text }) => text.length < 12 && wordsOf(text).length < 2);
}

/** Makes a model's claim into a fact, or into none if nothing in the conversation bears on it. */
function checker(
  episode: Episode,
  { messages }: Material,
  known: Fact[],
  zone: string,
): (claim: z.output<typeof claimSchema>) => Unsaved<Fact>[] {
  const episodeHash = contentHash(episode.content);
  const vocabularies = messages.map((message) => new Set(wordsOf(`${speakerOf(message)} ${message.text}`)));
  const likeliestSource = (text: string): Message[] => {
    const words = new Set(wordsOf(text));
    const shared = vocabularies.map((vocabulary) => vocabulary.intersection(words).size);
    const most = Math.max(...shared);
    return most > 0 ? [messages[shared.indexOf(most)]] : [];
  };
  return (claim) => {
    // A small model may copy a message's number into the text instead of citing it.
    const text = claim.text.trim().replace(/^\d+\. /, "");
    const cited = picked(messages, claim.messages);
    const sources = cited.length > 0 ? cited : likeliestSource(text);
    if (wordsOf(text).length === 0 || (messages.length > 0 && sources.length === 0)) return [];
    const timestamp = sources.length > 0 ? timeOf(sources) : episode.timestamp;
    return [{
      timestamp,
      parentType: "episode",
      parentId: episode.id,
      sessionId: episode.sessionId,
      messageIds: sources.map(({ messageId }) => messageId),
      episodeHash,
      contradicts: picked(known, claim.supersedes).map(({ id }) => id),
      text: withAbsoluteDate(text, timestamp, zone),
    }];
  };
}

/** Leaves out facts that are already known, and those that the user once deleted. */
async function save(draft: Draft, episode: Episode, facts: Unsaved<Fact>[], restated: Fact[]): Promise<void> {
  if (!await stillSay(draft, episode)) return;
  const memory = await draft.memory();
  const stored = byWording([...standingFacts(memory, episode.timestamp), ...factsOf(memory, episode)]);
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
  if (contradicted.length > 0 || episode.parentType === "cluster") draft.emit(factsSuperseded, { owner: draft.owner });
}
