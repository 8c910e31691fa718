// What is searchable in an owner's memory. Passages are made a unit at a time: a cell, an episode with its
// facts, a case, a skill, a topic. A changed record names the units to make again.

import type { Facets } from "../../memory/filter.ts";
import {
  caseKind,
  documentKind,
  type Episode,
  episodeKind,
  type Fact,
  factKind,
  type Forgetting,
  forgettingKind,
  isCorrected,
  type MemoryRecord,
  skillKind,
  skillReferenceKind,
  sourceKind,
  topicKind,
} from "../../memory/kinds/mod.ts";
import { fullTextOf, type Message, sendersOf, timeOf } from "../../memory/message.ts";
import { metadataOf, metadataUnder, withMetadata } from "../../memory/metadata.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { clip, cutsIn, withoutRecalledContext } from "../../memory/text.ts";
import {
  episodeOfFact,
  episodeOverSources,
  factsOf,
  headingsOf,
  isForgotten,
  servedSources,
  skillContent,
} from "../../memory/visibility.ts";

const CHUNK_LENGTH = 1000;
const PATH_LENGTH = 200;

export type PassageKind = "message" | "fact" | "episode" | "agent_case" | "agent_skill" | "knowledge";

/** What `search` returns for a passage. A `cell` has no episode yet. */
export interface Group {
  kind: "episode" | "cell" | "agent_case" | "agent_skill" | "knowledge";
  id: string;
  facets: Facets;
}

export interface Passage {
  kind: PassageKind;
  /** A message's `messageId`, or the record's id. The chunks of one text share it. */
  id: string;
  text: string;
  /** Vectors are stored under this. The index sets it, and only hashes a text that is new to it. */
  textHash: string;
  group: Group;
  /** Its own facets, which `recall` filters on. */
  facets: Facets;
  message?: Message;
  /** All of a case or a skill, which is of little use in part. */
  whole?: string;
}

export type Unit = `${"cell" | "episode" | "agent_case" | "agent_skill" | "topic"}:${string}`;

export function allUnits(memory: OwnerMemory): Set<Unit> {
  const units = new Set<Unit>([...memory.bufferedCells.keys()].map((id) => `cell:${id}` as const));
  for (const kind of [sourceKind, episodeKind, caseKind, skillKind, topicKind]) {
    for (const record of memory.all<MemoryRecord>(kind)) {
      for (const unit of unitsTouchedBy(memory, kind.name, record)) units.add(unit);
    }
  }
  return units;
}

export function unitsTouchedBy(memory: OwnerMemory, kindName: string, record: MemoryRecord): Unit[] {
  switch (kindName) {
    case "buffered_cell":
      return [`cell:${record.id}`];
    case sourceKind.name:
      // A verbatim episode's text is searched only while it has no sources.
      return [
        `cell:${record.parentId}`,
        ...memory.childrenOf(episodeKind, record.parentId!).map(({ id }) => `episode:${id}` as const),
      ];
    case episodeKind.name: {
      // A merge speaks for the cells of the episodes that it replaced.
      const isMerge = (record as Episode).parentType !== "memcell";
      const replaced = isMerge ? memory.all(episodeKind).filter(({ deprecatedBy }) => deprecatedBy !== null) : [];
      return [`episode:${record.id}`, ...[record, ...replaced].map(({ parentId }) => `cell:${parentId}` as const)];
    }
    case factKind.name:
      return [`episode:${episodeOfFact(memory, record as Fact)?.id}`];
    case forgettingKind.name:
      return (record as Forgetting).hides.flatMap((id) => memory.get(episodeKind, id) ?? [])
        .flatMap(({ id, parentId }) => [`episode:${id}`, `cell:${parentId}`] as const);
    case caseKind.name:
      return [`agent_case:${record.id}`];
    case skillKind.name:
      return [`agent_skill:${record.id}`];
    case skillReferenceKind.name:
      return [`agent_skill:${record.parentId}`];
    case topicKind.name:
      return [`topic:${record.id}`];
    case documentKind.name:
      return memory.childrenOf(topicKind, record.id).map(({ id }) => `topic:${id}` as const);
    default:
      return [];
  }
}

export function passagesOf(memory: OwnerMemory, unit: Unit): Passage[] {
  const colon = unit.indexOf(":");
  const id = unit.slice(colon + 1);
  switch (unit.slice(0, colon)) {
    case "cell":
      return cellPassages(memory, id);
    case "episode":
      return episodePassages(memory, id);
    case "topic":
      return topicPassages(memory, id);
    case "agent_case": {
      const found = memory.get(caseKind, id);
      if (!found) return [];
      const text = [found.taskIntent, found.approach, found.keyInsight].filter(Boolean).join("\n");
      return chunked("agent_case", id, text, { kind: "agent_case", id, facets: found });
    }
    default: {
      const skill = memory.get(skillKind, id);
      if (!skill) return [];
      const text = `${id.replaceAll("_", " ")}: ${skill.description}\n${skillContent(memory, skill)}`;
      return chunked("agent_skill", id, text, { kind: "agent_skill", id, facets: {} });
    }
  }
}

function cellPassages(memory: OwnerMemory, cellId: string): Passage[] {
  const episode = episodeOverSources(memory, cellId);
  const sources = servedSources(memory, cellId);
  const isFiled = memory.owner.track === "agent"
    ? sources.length > 0
    : memory.childrenOf(episodeKind, cellId).length > 0;
  const buffered = isFiled ? undefined : memory.bufferedCells.get(cellId)?.messages;
  const messages: Message[] = buffered ?? (episode || memory.owner.track === "agent" ? sources : []);
  if (messages.length === 0) return [];
  const shared = { sessionId: messages[0].sessionId, parentType: "memcell", parentId: cellId };
  const whole = episode ?? { ...shared, timestamp: timeOf(messages), senderIds: sendersOf(messages) };
  const group: Group = {
    kind: episode ? "episode" : "cell",
    id: episode?.id ?? cellId,
    facets: withMetadata(whole, metadataOf(messages)),
  };
  return messages.flatMap((message) => {
    const own = { ...shared, timestamp: message.timestamp, senderIds: [message.senderId] };
    const facets = withMetadata(own, message.metadata && [message.metadata]);
    return chunked("message", message.messageId, withoutRecalledContext(fullTextOf(message)), group, facets, message);
  });
}

function episodePassages(memory: OwnerMemory, id: string): Passage[] {
  const episode = memory.get(episodeKind, id);
  if (!episode || episode.deprecatedBy !== null) return [];
  const metadata = metadataUnder(memory, episode);
  const group: Group = { kind: "episode", id, facets: withMetadata(episode, metadata) };
  // A transcript is already there, message by message.
  const repeatsSources = episode.verbatim && !isCorrected(episode) &&
    memory.childrenOf(sourceKind, episode.parentId).length > 0;
  const isInContent = (text: string): boolean =>
    episode.content.includes(text) || oneLine(episode.content).includes(oneLine(text));
  const headings = headingsOf(memory, episode).filter((text) => !isInContent(text));
  // What is left of a partly forgotten episode is there already, as messages or facts.
  const text = isForgotten(memory, id) ? "" : [...headings, repeatsSources ? "" : episode.content].join("\n");
  return [
    ...chunked("episode", id, text, group),
    ...factsOf(memory, episode).flatMap((fact) =>
      chunked("fact", fact.id, fact.text, group, {
        ...fact,
        senderIds: episode.senderIds,
        metadata: metadata && metadataUnder(memory, episode, fact.messageIds),
      })
    ),
  ];
}

/** Each chunk goes under the topic's path, since a section seldom repeats what its headings say. */
function topicPassages(memory: OwnerMemory, id: string): Passage[] {
  const topic = memory.get(topicKind, id);
  if (!topic || !memory.get(documentKind, topic.parentId)) return [];
  const group: Group = { kind: "knowledge", id, facets: {} };
  const isOwnSummary = !oneLine(topic.content).includes(oneLine(topic.summary));
  const chunks = [...isOwnSummary ? chunksOf(topic.summary) : [], ...chunksOf(topic.content)];
  return (chunks.length > 0 ? chunks : [""]).map((chunk) => `${clip(topic.path, PATH_LENGTH)}\n${chunk}`.trim())
    .map((text) => ({
      kind: "knowledge",
      id,
      text,
      textHash: "",
      group,
      facets: group.facets,
      message: undefined,
      whole: undefined,
    }));
}

/** Replacing every single space too would take ten times a long text's size. */
function oneLine(text: string): string {
  return text.replace(/\s{2,}|[^\S ]/g, " ");
}

function chunked(
  kind: PassageKind,
  id: string,
  whole: string,
  group: Group,
  facets = group.facets,
  message?: Message,
): Passage[] {
  const kept = kind.startsWith("agent_") ? whole : undefined;
  return chunksOf(whole).map((text) => ({ kind, id, text, textHash: "", group, facets, message, whole: kept }));
}

function chunksOf(whole: string): string[] {
  return cutsIn(whole, CHUNK_LENGTH).map((start, at, cuts) => whole.slice(start, cuts[at + 1]).trim()).filter(Boolean);
}
