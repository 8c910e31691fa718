import { z } from "zod";
import { episodeCorrected } from "../../memory/events.ts";
import { factIdIn, traceOf } from "../../memory/facts.ts";
import {
  contentHash,
  type Episode,
  episodeKind,
  type Fact,
  factKind,
  type Receipt,
  receiptKind,
} from "../../memory/kinds/mod.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { receiptFor, receiptOf } from "../../memory/receipts.ts";
import { restated, subjectWordsOf } from "../../memory/sentences.ts";
import { opening } from "../../memory/text.ts";
import { plainSummary } from "../../memory/transcript.ts";
import { episodeOfFact, factsOf } from "../../memory/visibility.ts";
import { noteCorrection, type Reason } from "../../store/corrections.ts";
import type { Draft } from "../../store/draft.ts";
import { EverkeepError } from "../../support/errors.ts";
import { truth } from "../../support/lenient.ts";
import { masked } from "../fields.ts";
import { findOne, memoryId, notFound, optionalScopeFields } from "../lookup.ts";
import { defineOperation, viewerOf, withinGrant } from "../operation.ts";
import { listedEpisodeSchema } from "../view_schemas.ts";
import { Views } from "../views.ts";
import { eraseFor } from "./delete.ts";
import { checkVersion, reasonSchema, versionOf, wording } from "./fields.ts";

const PATCHED = { episode: "content", summary: "summary", subject: "subject" } as const;
/** An episode may also have twice as many as it had, so that one of any length can be corrected. */
const MAX_CHARACTERS = 8000;

const requestSchema = z.object({
  memory_type: z.enum(["episode", "atomic_fact"]),
  memory_id: memoryId,
  patch: z.strictObject({
    episode: wording.nullish().describe("At most 8,000 characters, or twice its present length"),
    summary: wording.max(1000).nullish(),
    subject: wording.max(200).nullish(),
    content: wording.max(MAX_CHARACTERS).nullish().describe("A fact's"),
  }),
  version: z.string().max(64).nullish().describe("The memory's, as last read. If it has changed since, 409"),
  erase_earlier: truth.default(false).describe("Also clears the earlier text out of the journal and the indexes"),
  reason: reasonSchema,
  ...optionalScopeFields,
}).refine(
  ({ memory_type, patch: { content, ...others } }) =>
    memory_type === "episode"
      ? !content && Object.values(others).some(Boolean)
      : content && !Object.values(others).some(Boolean),
  { error: "Value error, give one of episode, summary and subject or, for a fact, content", path: ["patch"] },
);

/** A request, with the id of its record. */
interface Update extends Pick<z.output<typeof requestSchema>, "memory_id" | "patch" | "version"> {
  id: string;
  reason?: Reason | null;
  now: number;
}

interface Outcome {
  episode: Episode;
  unchanged: boolean;
}

export const update = defineOperation({
  summary: "Correct an episode or one fact; what was drawn from it follows. Answers with the episode",
  access: "write",
  showsConversations: true,
  input: requestSchema,
  output: listedEpisodeSchema.extend({ unchanged: z.boolean().describe("It already read so: nothing was written") }),
  reach: withinGrant,

  async run(input, call) {
    const { writer, reader, clock, settings } = call.services;
    const [kind, correct] = input.memory_type === "episode" ? [episodeKind, correctEpisode] : [factKind, correctFact];
    const { memory: { owner }, id } = await findOne(call, kind, input.memory_id, input);
    const request = { ...input, ...masked(settings, { patch: input.patch, reason: input.reason }), id };
    const { episode, unchanged } = await writer.commit(
      owner,
      (draft) => correct(draft, { ...request, now: clock.now() }),
    );
    // The markdown has lost it already, and an erasure of nothing more does the rest.
    if (input.erase_earlier) await eraseFor(call, [{ what: "records", owner, ids: [] }], call.grant.scope, false);
    return { ...new Views(await reader.open(owner), viewerOf(call)).listedEpisode(episode), unchanged };
  },
});

async function correctEpisode(draft: Draft, request: Update): Promise<Outcome> {
  const { patch, version } = request;
  const before = editableEpisode(await draft.memory(), request);
  const fields = (Object.keys(PATCHED) as (keyof typeof PATCHED)[])
    .filter((field) => patch[field] && patch[field] !== before[PATCHED[field]]);
  // A resend is no conflict.
  if (fields.length === 0) return { episode: before, unchanged: true };
  checkVersion("episode", versionOf(before), version);
  const limit = Math.max(MAX_CHARACTERS, 2 * before.content.length);
  if ((patch.episode?.length ?? 0) > limit) {
    throw new EverkeepError("INVALID_INPUT", `String should have at most ${limit} characters: patch.episode`);
  }
  return { episode: await putCorrected(draft, before, request, fields), unchanged: false };
}

function editableEpisode(memory: OwnerMemory, { id, memory_id }: Update): Episode {
  const episode = memory.get(episodeKind, id);
  if (episode?.deprecatedBy === null) return episode;
  if (episode) throw new EverkeepError("CONFLICT", "This episode was merged into another; its provenance names that");
  if (memory.bufferedCells.has(id)) throw new EverkeepError("CONFLICT", "This episode is provisional; flush it first");
  throw notFound(memory_id);
}

/**
 * Corrects the episode's sentence too, or the mistake would still be recalled from there, and be drawn again. The
 * episode's facts are carried over to its new text, so this needs no model.
 */
async function correctFact(draft: Draft, request: Update): Promise<Outcome> {
  const memory = await draft.memory();
  const fact = memory.get(factKind, request.id);
  const before = fact && episodeOfFact(memory, fact);
  const facts = before ? factsOf(memory, before) : [];
  if (!before || !facts.includes(fact)) throw notFound(request.memory_id);
  const corrected = { ...fact, text: request.patch.content! };
  if (corrected.text === fact.text) return { episode: before, unchanged: true };
  checkVersion("fact", versionOf(fact), request.version);

  const others = facts.filter((other) => other !== fact);
  const content = restated(before.content, fact.text, corrected.text, others.map(({ text }) => text));
  const withdrawn = subjectWordsOf(fact.text).difference(subjectWordsOf(content));
  const subject = subjectWordsOf(before.subject).isDisjointFrom(withdrawn) ? null : opening(corrected.text, 80);
  const episode = await putCorrected(draft, before, { ...request, patch: { episode: content, subject } }, ["fact"]);

  const basis = contentHash(content);
  for (const kept of [corrected, ...others]) await draft.put<Fact>(factKind, { ...kept, episodeHash: basis });
  const receipt = receiptOf(memory, "facts", before);
  const made = (receipt?.made ?? facts.map(traceOf))
    .map((trace) => factIdIn(trace) === fact.id ? traceOf(corrected) : trace);
  if (receipt) await draft.put<Receipt>(receiptKind, { ...receipt, basis, made });
  else await draft.add(receiptKind, receiptFor("facts", episode, { made }));
  return { episode, unchanged: false };
}

async function putCorrected(draft: Draft, before: Episode, request: Update, fields: string[]): Promise<Episode> {
  const { patch, reason, now } = request;
  const content = patch.episode ?? before.content;
  const isReworded = content !== before.content;
  const episode: Episode = {
    ...before,
    content,
    summary: patch.summary ?? (isReworded ? plainSummary(content) : before.summary),
    subject: patch.subject ?? before.subject,
    writtenHash: before.writtenHash ?? contentHash(before.content),
    editedAt: now,
  };
  await draft.put(episodeKind, episode);
  await noteCorrection(draft, { episodeId: episode.id, action: "edited", fields, reason, now });
  if (isReworded) draft.emit(episodeCorrected, { owner: draft.owner, episodeId: episode.id });
  return episode;
}
