// What an erasure would take, from the same sets that it is carried out by. Nothing is written.

import { type Episode, episodeKind, factKind, sessionsOf, sourceKind } from "../../memory/kinds/mod.ts";
import type { Message } from "../../memory/message.ts";
import { type Owner, ownerKey, ownerOfKey, type Session } from "../../memory/owner.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { Redaction } from "../../memory/redaction.ts";
import { holdersOfSession } from "../../store/catalogue/holders.ts";
import type { Services } from "../services.ts";
import { type Counts, sumOf } from "./counts.ts";
import { ErasureSet, type Selection, sentencesLost } from "./erasure_set.ts";
import { agentsOf, distinctOwners, distinctSessions, possessionsOf, sparingFor, survey } from "./survey.ts";
import {
  isInSession,
  lessonsOf,
  picksSentences,
  selectionOf,
  takesWholeSessions,
  type Target,
  textAfter,
} from "./target.ts";

export interface Preview {
  counts: Counts;
  /** What goes from each message that is picked by itself, or that says a fact. */
  removed: string[];
  corrections: { memory: OwnerMemory; episode: Episode; lost: string[] }[];
  /** Of all that the holders have said. */
  redaction(): Redaction;
}

export async function preview(services: Services, target: Target): Promise<Preview> {
  const { database: { sql }, reader, clock, settings } = services;
  const found = await survey(sql, target);
  const sparing = await sparingFor(services, target, found);
  const setOf = async (owner: Owner, select: (memory: OwnerMemory) => Selection): Promise<ErasureSet> => {
    const memory = await reader.open(owner);
    const time = { now: clock.now(), zone: settings.memory.timezone };
    return new ErasureSet(memory, [], { ...select(memory), sparing }, time);
  };
  const held: ErasureSet[] = [];
  for (const holder of found.holders) held.push(await setOf(holder, (memory) => selectionOf(target, memory)));

  const lost = held.flatMap(({ memory, messages }) => sessionsOf(memory.owner, [...messages.keys()]));
  const sessions = distinctSessions([...found.sessions, ...lost]);
  const lessons = lessonsOf(
    target,
    held.flatMap(({ messages }) => [...messages.keys()].map((one) => one.parentId)),
    sessions,
  );
  const { bases, agents } = await possessionsOf(services, target);
  for (const session of target.owner?.track === "agent" ? [] : sessions) agents.push(...await agentsOf(sql, session));
  const isHolder = (agent: Owner): boolean => found.holders.some((holder) => ownerKey(holder) === ownerKey(agent));
  const others: ErasureSet[] = [];
  for (const agent of distinctOwners(agents)) {
    if (!isHolder(agent) || target.what !== "session") others.push(await setOf(agent, () => lessons));
  }
  for (const base of bases) others.push(await setOf(base, () => ({ picks: () => true })));

  const buffered = held.map(({ memory }) => inBuffers(memory, target));
  const lostText = [...held, ...buffered].flatMap(({ messages }) => [...messages]);
  const changes = picksSentences(target) ? lostText : [];
  return {
    counts: sumOf([...held, ...others, ...buffered].map(({ counts }) => counts)),
    removed: [...new Set(changes.flatMap(([{ text }, after]) => after === null ? text : sentencesLost(text, after)))],
    corrections: takesWholeSessions(target)
      ? []
      : held.flatMap(({ memory, lostCorrections }) =>
        lostCorrections.map(([episode, lost]) => ({ memory, episode, lost }))
      ),
    redaction: () => redactionOf(held.map(({ memory }) => memory), new Map(lostText)),
  };
}

function redactionOf(memories: OwnerMemory[], changes: Map<Message, string | null>): Redaction {
  const before = memories.flatMap((memory): Message[] => [
    ...memory.all(sourceKind),
    ...[...memory.bufferedCells.values()].flatMap(({ messages }) => messages),
  ]);
  const after = before.flatMap((one) =>
    changes.get(one) === null ? [] : { ...one, text: changes.get(one) ?? one.text }
  );
  return new Redaction(before, after, []);
}

/** The group chats in which others keep their own copy of what an owner is about to lose. */
export async function sharedSessions({ database: { sql }, reader }: Services, target: Target): Promise<Session[]> {
  const { owner } = target;
  if (owner?.track !== "user") return [];
  const { sessions } = await survey(sql, target);
  if (target.what === "records") {
    const memory = await reader.open(owner);
    const records = target.ids.map((id) => memory.get(episodeKind, id) ?? memory.get(factKind, id) ?? null);
    sessions.push(...sessionsOf(owner, records));
  }
  const shared: Session[] = [];
  for (const session of distinctSessions(sessions).filter(({ userId }) => !userId)) {
    const users = (await holdersOfSession(sql, session)).map(ownerOfKey).filter(({ track }) => track === "user");
    if (users.length > 1 && users.some(({ id }) => id === owner.id)) shared.push(session);
  }
  return shared;
}

function inBuffers(
  memory: OwnerMemory,
  target: Target,
): { counts: Partial<Counts>; messages: Map<Message, string | null> } {
  const cells = [...memory.bufferedCells.values()].filter(({ id }) => memory.childrenOf(episodeKind, id).length === 0);
  const taken = cells.filter(({ id, messages: [first] }) =>
    target.what === "owner" || (target.what === "session" && isInSession(target, first)) ||
    (target.what === "records" && target.ids.includes(id))
  );
  const messages = new Map(
    cells.flatMap((cell) =>
      cell.messages.map((message) => [message, taken.includes(cell) ? null : textAfter(target, message)] as const)
    ).filter(([{ text }, after]) => after !== text),
  );
  return { counts: { episodes: taken.length, messages: messages.size }, messages };
}
