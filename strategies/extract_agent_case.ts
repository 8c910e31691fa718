import { z } from "zod";
import {
  type AgentCase,
  caseKind,
  caseWritten,
  defineStrategy,
  type Draft,
  type Episode,
  episodeKind,
  type EpisodeWritten,
  estimateTokens,
  fullTextOf,
  isCorrected,
  isNarrated,
  memoryRemoved,
  type Message,
  opening,
  ownerIn,
  type OwnerMemory,
  receiptFor,
  receiptKind,
  type Role,
  sendersOf,
  sourceKind,
  type Unsaved,
} from "../src/sdk/strategy.ts";
import { askInParts, numbered, share } from "./shared/asking.ts";
import { ON_EPISODE_NARRATED, perOwner, skip } from "./shared/owner_runs.ts";
import { stepsOf, type Trajectory, trajectoryOf } from "./shared/trajectory.ts";

const MIN_TOOL_ROUNDS = 3;
/** With the gate on, a longer task is admitted unjudged. */
const MAX_JUDGED_TOKENS = 50_000;
/** A task that took more rounds than this is kept, whatever the model thinks of it. */
const MAX_ROUTINE_ROUNDS = 20;

const answerSchema = z.object({
  is_worth_keeping: z.boolean(),
  task_intent: z.string(),
  approach: z.string(),
  key_insight: z.string(),
  quality_score: z.number(),
});

const judgedSchema = answerSchema.extend({
  is_correct: z.boolean().describe("Whether the results show that the work was finished and done right"),
});

type Answer = z.output<typeof answerSchema> & { is_correct?: boolean };

/** The run is the user's, whose sources hold the tool traffic: erasing them cancels it. */
export const extractAgentCase = defineStrategy<EpisodeWritten>({
  name: "extract_agent_case",
  description: "Records how an agent went about a task that took several tool calls",
  ...ON_EPISODE_NARRATED,
  when: (payload, context) => context.settings.memorize.mode === "agent" && ON_EPISODE_NARRATED.when(payload, context),
  key: perOwner("cases"),

  async execute(run, context): Promise<void> {
    const { owner, episodeId } = run.payload;
    const memory = await context.reader.open(owner);
    const episode = memory.get(episodeKind, episodeId);
    if (!context.chat || !episode || !isNarrated(episode)) return;
    const isGated = context.settings.agent_memory.case_gate_enabled;
    const trajectory = trajectoryOf(memory, episode, isGated ? 1 : MIN_TOOL_ROUNDS);
    if (typeof trajectory === "string") return await skip(run, trajectory);
    const userIds = sendersIn(trajectory.messages, "user");
    // Everyone in a group holds a copy of the cell. The one who set the task speaks for it.
    if (userIds[0] !== owner.id) return await skip(run, "another_users_task");
    const agents = sendersIn(trajectory.messages, "assistant").map((id) => ownerIn(owner, "agent", id));
    if (isStudied(await context.reader.open(agents.at(-1)!), episode)) return;

    const isJudged = isGated && estimateTokens(trajectory.messages.map(fullTextOf).join("\n")) <= MAX_JUDGED_TOKENS;
    const parts = await askInParts<Answer>(run, context, {
      name: "agent_case",
      schema: isJudged ? judgedSchema : answerSchema,
      slot: "case_extract",
      placeholder: "trajectory",
      context: isCorrected(episode) ? `The corrected account:\n${opening(episode.content, 8000)}` : undefined,
      data: numbered(stepsOf(trajectory)),
    });
    const rejection = isGated ? gateRejection(parts) : valueRejection(parts, trajectory);
    if (rejection) await skip(run, rejection);
    const found = rejection ? null : caseOf(parts, episode, trajectory);

    for (const agent of agents) {
      await run.commit(`save ${encodeURIComponent(agent.id)}`, agent, async (draft) => {
        const current = await context.reader.open(owner);
        const lessons = { messages: trajectory.messages, episodes: [{ owner, episodeId }] };
        const wasErased = await context.reader.isBarred(agent, episode.sessionId, lessons);
        const isWhole = trajectory.messages.every(({ id }) => current.get(sourceKind, id));
        if (current.get(episodeKind, episodeId)?.content === episode.content && isWhole && !wasErased) {
          await save(draft, episode, found);
        }
      });
    }
  },
});

/** The last part saw how the task ended. */
function gateRejection(parts: Answer[]): string | null {
  return parts.at(-1)!.is_correct === false ? "judged_incorrect" : null;
}

function valueRejection(parts: Answer[], { toolRounds }: Trajectory): string | null {
  return toolRounds > MAX_ROUTINE_ROUNDS || parts.some((part) => part.is_worth_keeping) ? null : "nothing_to_learn";
}

function sendersIn(messages: Message[], role: Role): string[] {
  return sendersOf(messages.filter((message) => message.role === role));
}

function isStudied(agentMemory: OwnerMemory, episode: Episode): boolean {
  const { basis } = receiptFor("case", episode);
  return agentMemory.childrenOf(receiptKind, episode.parentId).at(-1)?.basis === basis;
}

/** A long task is asked about in parts: the first says what was wanted, and the last how it ended. */
function caseOf(parts: Answer[], episode: Episode, { messages }: Trajectory): Unsaved<AgentCase> {
  const { sessionId, timestamp, parentType, parentId } = episode;
  return {
    ...{ sessionId, timestamp, parentType, parentId },
    ownSession: messages[0].ownSession,
    earlierCellIds: [...new Set(messages.map((message) => message.parentId))].filter((id) => id !== parentId),
    userIds: sendersIn(messages, "user"),
    taskIntent: opening(parts[0].task_intent, 500),
    approach: parts.map(({ approach }) => approach.trim()).join("\n\n"),
    keyInsight: parts.map(({ key_insight }) => key_insight.trim()).findLast(Boolean) ?? null,
    qualityScore: share(parts.at(-1)!.quality_score),
  };
}

/** After a correction the case is replaced, and its skills with it. One that the user deleted stays deleted. */
async function save(draft: Draft, episode: Episode, found: Unsaved<AgentCase> | null): Promise<void> {
  const memory = await draft.memory();
  const earlier = memory.childrenOf(receiptKind, episode.parentId);
  const [ids, present] = [earlier.flatMap(({ made }) => made), memory.childrenOf(caseKind, episode.parentId)];
  const wasDeleted = ids.length > 0 && present.length === 0;
  if (wasDeleted || isStudied(memory, episode)) return;

  for (const { id } of earlier) await draft.remove(receiptKind, id);
  for (const { id } of present) await draft.remove(caseKind, id);
  const removed = { owner: draft.owner, kind: caseKind.name, ids: present.map(({ id }) => id) };
  if (present.length > 0) draft.emit(memoryRemoved, removed);
  const made = found?.taskIntent ? [(await draft.add(caseKind, found)).id] : [];
  await draft.add(receiptKind, receiptFor("case", episode, { parentId: episode.parentId!, made }));
  for (const caseId of made) draft.emit(caseWritten, { owner: draft.owner, caseId });
}
