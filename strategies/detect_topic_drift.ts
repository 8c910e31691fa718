import { cellGrew, defineStrategy, findDrift, onEvent, scopeKey, sessionKey } from "../src/sdk/strategy.ts";

/** Cuts an open cell where its topic changes. The new topic's messages stay buffered. */
export const detectTopicDrift = defineStrategy({
  name: "detect_topic_drift",
  triggers: [onEvent(cellGrew)],
  when: (_, { chat, settings }) => chat === null || settings.boundary_detection.detector === "local",
  pool: "upkeep",
  key: () => "topic drift",
  labels: ({ session }) => ({ scope: scopeKey(session), session: sessionKey(session) }),

  async execute(run, { sessions, indexes }): Promise<void> {
    const { session, cellId } = run.payload;
    const cell = await sessions.openCell(session);
    if (cell?.id !== cellId || cell.participants.length === 0) return;

    // Without vectors there is no judgement, and the other boundaries still hold.
    const vectors = await indexes.run("vectorsOfCell", cell.participants[0], cellId).catch(() => null);
    if (!vectors) return;
    const said = cell.messages.filter(({ messageId, role }) => role !== "tool" && vectors.has(messageId));
    const drift = findDrift(said.map(({ messageId }) => vectors.get(messageId)!), (at) => said[at].role === "user");
    if (drift === null) return;
    const count = cell.messages.indexOf(said[drift]);
    await run.step("cut", () => sessions.send(session, { type: "cut", cellId, count }));
  },
});
