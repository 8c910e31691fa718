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
  isBarredFrom,
  isCorrected,
  isTold,
  memoryRemoved,
  type Message,
  opening,
  ownerIn,
  type OwnerMemory,
  receiptFor,
  receiptKind,
  type Role,
  sendersOf,
  sourcesOf,
  type Unsaved,
} from "../src/sdk/strategy.ts";
import { askInParts, numbered, share } from "./shared/asking.ts";
import { ON_EPISODE_TOLD, perOwner } from "./shared/owner_runs.ts";
import { stepsOf, trajectoryIn } from "./shared/trajectory.ts";

/** A task that took more rounds than this is kept, whatever the model thinks of it. */
const MAX_ROUTINE_ROUNDS = 20;

const answerSchema = z.object({
  is_worth_keeping: z.boolean(),
  task_intent: z.string(),
  approach: z.string(),
  key_insight: z.string(),
  quality_score: z.number(),
});

/** The run is the user's, whose sources hold the tool traffic: erasing them cancels it. */
export const extractAgentCase = defineStrategy<EpisodeWritten>({
  name: "extract_agent_case",
  description: "Records how an agent went about a task that took several tool calls",
  ...ON_EPISODE_TOLD,
  when: (payload, services) => services.settings.memorize.mode === "agent" && ON_EPISODE_TOLD.when(payload, services),
  key: perOwner("cases"),

  async execute(run, services): Promise<void> {
    const { owner, episodeId } = run.payload;
    const memory = await services.reader.open(owner);
    const episode = memory.get(episodeKind, episodeId);
    const trajectory = episode && isTold(episode) && trajectoryIn(sourcesOf(memory, episode.parentId));
    if (!services.chat || !trajectory) return;
    const userIds = sendersIn(trajectory.messages, "user");
    // Everyone in a group holds a copy of the cell. The one who set the task speaks for it.
    if (userIds[0] !== owner.id) return;
    const agents = sendersIn(trajectory.messages, "assistant").map((id) => ownerIn(owner, "agent", id));
    if (isStudied(await services.reader.open(agents.at(-1)!), episode)) return;

    const parts = await askInParts(run, services, {
      name: "agent_case",
      schema: answerSchema,
      slot: "case_extract",
      placeholder: "trajectory",
      context: isCorrected(episode) ? `The corrected account:\n${opening(episode.content, 8000)}` : undefined,
      data: numbered(stepsOf(trajectory)),
    });
    const isKept = trajectory.toolRounds > MAX_ROUTINE_ROUNDS || parts.some((part) => part.is_worth_keeping);
    const found = isKept ? caseOf(parts, episode, userIds) : null;

    for (const agent of agents) {
      await run.commit(`save ${encodeURIComponent(agent.id)}`, agent, async (draft) => {
        const now = (await services.reader.open(owner)).get(episodeKind, episodeId);
        const lessons = { messages: trajectory.messages, episodes: [{ owner, episodeId }] };
        const wasErased = await isBarredFrom(services.database.sql, agent, episode.sessionId, lessons);
        if (now?.content === episode.content && !wasErased) await save(draft, episode, found);
      });
    }
  },
});

function sendersIn(messages: Message[], role: Role): string[] {
  return sendersOf(messages.filter((message) => message.role === role));
}

function isStudied(agentMemory: OwnerMemory, episode: Episode): boolean {
  const { basis } = receiptFor("case", episode);
  return agentMemory.childrenOf(receiptKind, episode.parentId).at(-1)?.basis === basis;
}

/** A long task is asked about in parts: the first says what was wanted, and the last how it ended. */
function caseOf(parts: z.output<typeof answerSchema>[], episode: Episode, userIds: string[]): Unsaved<AgentCase> {
  const { sessionId, timestamp, parentType, parentId } = episode;
  return {
    ...{ sessionId, timestamp, parentType, parentId, userIds },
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
  if (present.length > 0) {
    draft.emit(memoryRemoved, {
      owner: draft.owner,
      kind: caseKind.name,
      ids: present.map(({ id }) => id),
    });
  }
  const made = found?.taskIntent ? [(await draft.add(caseKind, found)).id] : [];
  await draft.add(receiptKind, receiptFor("case", episode, { parentId: episode.parentId!, made }));
  for (const caseId of made) draft.emit(caseWritten, { owner: draft.owner, caseId });
}
