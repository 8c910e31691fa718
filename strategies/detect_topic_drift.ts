import { cellGrew, defineStrategy, dot, onEvent } from "../src/sdk/strategy.ts";

/** The fewest messages that a cut leaves before it, and the number compared on each side of it. */
const MIN_HEAD = 12;
const WINDOW = 6;
/** A cut needs messages across it to be this much less alike than messages on the same side are. */
const MAX_COHESION_RATIO = 0.35;

/** The new topic's messages stay buffered. */
export const detectTopicDrift = defineStrategy({
  name: "detect_topic_drift",
  description: "Cuts an open cell where its topic changes",
  triggers: [onEvent(cellGrew)],
  when: (_, { chat, settings }) => chat === null || settings.boundary_detection.detector === "local",
  pool: "upkeep",
  key: () => "topic drift",

  async execute(run, { reader }): Promise<void> {
    const { session, cellId } = run.payload;
    const cell = await reader.openCell(session);
    if (cell?.id !== cellId || cell.participants.length === 0) return;

    // Without vectors there is no judgement, and the other boundaries still hold.
    const vectors = await reader.vectors(cell.participants[0], { cellId }).catch(() => null);
    if (!vectors) return;
    const said = cell.messages.filter(({ messageId, role }) => role !== "tool" && vectors.has(messageId));
    const drift = findDrift(said.map(({ messageId }) => vectors.get(messageId)!), (at) => said[at].role === "user");
    if (drift === null) return;
    const count = cell.messages.indexOf(said[drift]);
    await run.cutCell("cut", session, cellId, count);
  },
});

/**
 * How many messages come before the clearest change of topic, or null if there is none. Being a ratio, the test
 * holds for any language; in doubt it does not cut.
 */
function findDrift(
  vectors: readonly Float32Array[],
  mayCutBefore: (position: number) => boolean,
): number | null {
  let best: number | null = null;
  let lowestRatio = MAX_COHESION_RATIO;
  for (let position = MIN_HEAD; position + WINDOW <= vectors.length; position++) {
    if (!mayCutBefore(position)) continue;
    const before = vectors.slice(position - WINDOW, position);
    const after = vectors.slice(position, position + WINDOW);
    const within = Math.min(meanSimilarity(before, before), meanSimilarity(after, after));
    const ratio = within > 0 ? meanSimilarity(before, after) / within : Infinity;
    if (ratio < lowestRatio) [best, lowestRatio] = [position, ratio];
  }
  return best;
}

function meanSimilarity(these: readonly Float32Array[], those: readonly Float32Array[]): number {
  const pairs = these.flatMap((one, i) =>
    those.filter((_, j) => these !== those || i < j).map((other) => dot(one, other))
  );
  return pairs.reduce((sum, similarity) => sum + similarity, 0) / pairs.length;
}
