import { z } from "zod";
import {
  type AgentCase,
  type CaseChanged,
  caseClustered,
  caseKind,
  caseWritten,
  clusterIdOf,
  clustersOf,
  type Context,
  defineStrategy,
  membership,
  newClusterId,
  onEvent,
  type OwnerMemory,
  receiptKind,
} from "../src/sdk/strategy.ts";
import { ask, type AskingRun, hasModel, numbered, picked } from "./shared/asking.ts";
import { byCloseness, idsInMeans } from "./shared/closeness.ts";
import { perOwner, skip } from "./shared/owner_runs.ts";

const MIN_QUALITY = 0.2;
/** At this cosine a case joins a cluster without the model being asked. */
const SAME_TASK = 0.85;
const MAX_CANDIDATES = 30;

export const triggerSkillClustering = defineStrategy<CaseChanged>({
  name: "trigger_skill_clustering",
  description: "Groups an agent's cases by the kind of task",
  triggers: [onEvent(caseWritten)],
  when: hasModel,
  key: perOwner("skills"),

  async execute(run, context): Promise<void> {
    const { owner, caseId } = run.payload;
    const memory = await context.reader.open(owner);
    const agentCase = memory.get(caseKind, caseId);
    if (!context.chat || !agentCase) return;
    // The gate has judged the case already.
    if (agentCase.qualityScore < MIN_QUALITY && !context.settings.agent_memory.case_gate_enabled) {
      return await skip(run, "low_quality");
    }

    const present = clusterIdOf(memory, caseId);
    const clusterId = present ?? await closestCluster(run, context, memory, agentCase) ?? newClusterId();
    await run.commit("save", owner, async (draft) => {
      if (!await draft.unchanged(caseKind, agentCase)) return;
      if (!present) await draft.add(receiptKind, membership(agentCase, clusterId));
      draft.emit(caseClustered, { owner, caseId });
    });
  },
});

async function closestCluster(
  run: AskingRun,
  context: Context,
  memory: OwnerMemory,
  agentCase: AgentCase,
): Promise<string | undefined> {
  const clusters = clustersOf(memory, caseKind);
  if (clusters.length === 0) return undefined;
  const vectors = await context.reader.vectors(memory.owner, {
    kind: "agent_case",
    awaited: [agentCase.id],
    others: idsInMeans(clusters),
  });
  const candidates = byCloseness(clusters, agentCase.id, vectors).slice(0, MAX_CANDIDATES);
  if (candidates[0].cosine >= SAME_TASK) return candidates[0].id;
  const { group } = await ask(run, context, {
    name: "skill_cluster",
    schema: z.object({ group: z.int().nullable() }),
    slot: "skill_cluster",
    placeholder: "task",
    context: numbered(candidates.map(({ members }) => members.at(-1)!.taskIntent)),
    data: agentCase.taskIntent,
  });
  return picked(candidates, [group])[0]?.id;
}
