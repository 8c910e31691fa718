// Writes what a chat model would have drawn from conversations, for tests of what is done with it afterwards.

import { caseKind, episodeKind, factKind, profileKind, skillKind } from "../../src/memory/kinds/mod.ts";
import { DEFAULT_SCOPE, ownerIn } from "../../src/memory/owner.ts";
import { emptyProfile } from "../../src/memory/profile_items.ts";
import { T0, type TestServer } from "./server.ts";

/** Adds facts to a session's episode, and returns their ids. */
export function addFacts(
  server: TestServer,
  user: string,
  session: string,
  texts: string[],
  contradicts: string[] = [],
) {
  return server.services.writer.commit(ownerIn(DEFAULT_SCOPE, "user", user), async (draft) => {
    const { id, timestamp } = (await draft.memory()).all(episodeKind).find(({ sessionId }) => sessionId === session)!;
    const origin = {
      timestamp,
      parentType: "episode",
      parentId: id,
      sessionId: session,
      messageIds: [],
      episodeHash: null,
    };
    const ids: string[] = [];
    for (const text of texts) ids.push((await draft.add(factKind, { ...origin, contradicts, text })).id);
    return ids;
  });
}

export function putProfile(server: TestServer, user: string, descriptions: string[]) {
  const explicitInfo = descriptions.map((description) => ({ category: "life", description }));
  return server.services.writer.commit(
    ownerIn(DEFAULT_SCOPE, "user", user),
    (draft) => draft.put(profileKind, { ...emptyProfile(user), explicitInfo, timestamp: T0 }),
  );
}

/** A case and a skill for each entry of name, task and approach. */
export function addExperience(server: TestServer, agent: string, entries: string[][]) {
  return server.services.writer.commit(ownerIn(DEFAULT_SCOPE, "agent", agent), async (draft) => {
    for (const [name, taskIntent, approach] of entries) {
      const origin = { sessionId: name, timestamp: T0, parentType: "memcell", parentId: null, userIds: [] };
      await draft.add(caseKind, { ...origin, qualityScore: 0.8, taskIntent, approach, keyInsight: null });
      const history = {
        sourceCaseIds: [],
        clusterId: null,
        createdAt: T0,
        updatedAt: T0,
        confidence: 0.8,
        maturityScore: 1,
      };
      await draft.put(skillKind, {
        ...history,
        id: name,
        publicId: `${agent}_${name}`,
        description: taskIntent,
        body: approach,
      });
    }
  });
}
