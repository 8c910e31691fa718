import { z } from "zod";
import { reachesOwner } from "../../memory/grant.ts";
import { type AgentCase, caseKind, episodeKind, factKind, profileKind, skillKind } from "../../memory/kinds/mod.ts";
import { casesBehind, episodesBehind, mergers, sourcesOfEpisodes, sourcesOfFact } from "../../memory/lineage.ts";
import type { Message } from "../../memory/message.ts";
import { ownerIn } from "../../memory/owner.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { itemsOf } from "../../memory/profile_items.ts";
import { transcriptOf } from "../../memory/transcript.ts";
import { episodeOfFact, skillContent, sourcesOf } from "../../memory/visibility.ts";
import { EverkeepError } from "../../support/errors.ts";
import { versionOf } from "../correcting/fields.ts";
import { findOne, memoryId, notFound, optionalScopeFields } from "../lookup.ts";
import { type Call, defineOperation, viewerOf, withinGrant } from "../operation.ts";
import { bufferedMessageSchema, listedEpisodeSchema } from "../view_schemas.ts";
import { bufferedMessageView, Views } from "../views.ts";
import { History, historySchema } from "./history.ts";

const TRACED = {
  episode: episodeKind,
  atomic_fact: factKind,
  profile: profileKind,
  agent_case: caseKind,
  agent_skill: skillKind,
};

interface Trail {
  text: string;
  messages: Message[];
  derivedFrom: string[];
  history: z.output<typeof historySchema>;
}

export const provenance = defineOperation({
  summary: "Show the messages that a memory came from, and what has happened to it",
  access: "read",
  showsConversations: true,
  input: z.strictObject({
    memory_type: z.enum(["episode", "atomic_fact", "profile", "agent_case", "agent_skill"]),
    memory_id: memoryId,
    item_id: z.string().nullish().describe("Narrows a profile to one item"),
    ...optionalScopeFields,
  }),
  output: z.object({
    text: z.string().describe("The memory as it reads now"),
    version: z.string().nullable().describe("Of an episode or a fact, for `update`"),
    episode: listedEpisodeSchema.nullable().describe("All of it, if it is an episode"),
    messages: z.array(bufferedMessageSchema),
    derived_from: z.array(z.string()).describe("The ids of the episodes or cases that it was made from"),
    history: historySchema,
  }),
  reach: withinGrant,

  async run(input, call) {
    const kind = TRACED[input.memory_type];
    const { memory, id } = await findOne(call, kind, input.memory_id, input);
    if (!memory.originOf(kind, id) && !memory.bufferedCells.has(id)) throw notFound(input.memory_id);
    const views = new Views(memory, viewerOf(call));
    const trail = await new Tracer(call, memory, views)[input.memory_type](id, input.item_id);
    const messages = trail.messages.map((message) => bufferedMessageView(message, memory.owner, viewerOf(call)));
    const episode = kind === episodeKind ? memory.get(episodeKind, id) : undefined;
    const correctable = episode ?? memory.get(factKind, id);
    return {
      text: trail.text,
      version: correctable ? versionOf(correctable) : null,
      episode: episode ? views.listedEpisode(episode) : null,
      messages,
      derived_from: trail.derivedFrom,
      history: trail.history,
    };
  },
});

/** Has a method for each `memory_type`. */
class Tracer {
  readonly #history: History;

  constructor(private readonly call: Call, private readonly memory: OwnerMemory, private readonly views: Views) {
    this.#history = new History(memory, views);
  }

  episode(id: string): Trail {
    const { memory, views } = this;
    const episode = memory.get(episodeKind, id);
    if (!episode) {
      const { messages } = memory.bufferedCells.get(id)!;
      return {
        text: transcriptOf(messages, this.call.services.settings.memory.timezone),
        messages,
        derivedFrom: [],
        history: [],
      };
    }
    return {
      text: episode.content,
      messages: sourcesOfEpisodes(memory, [episode]),
      derivedFrom: memory.derived(mergers).get(id)?.map((member) => views.idOf(episodeKind, member)) ?? [],
      history: this.#history.ofEpisode(episode),
    };
  }

  atomic_fact(id: string): Trail {
    const fact = this.memory.get(factKind, id)!;
    const episode = episodeOfFact(this.memory, fact);
    return {
      text: fact.text,
      messages: sourcesOfFact(this.memory, fact),
      derivedFrom: episode ? [this.views.idOf(episodeKind, episode)] : [],
      history: this.#history.ofFact(fact),
    };
  }

  profile(id: string, itemId?: string | null): Trail {
    const profile = this.memory.get(profileKind, id)!;
    const items = itemsOf(profile).filter(({ item_id }) => !itemId || item_id === itemId);
    if (itemId && items.length === 0) throw new EverkeepError("NOT_FOUND", `The profile has no item ${itemId}`);
    const episodes = episodesBehind(this.memory, profile, items.map(({ item_id }) => item_id));
    return {
      text: items.map(({ description }) => description).join("\n"),
      messages: sourcesOfEpisodes(this.memory, episodes),
      derivedFrom: episodes.map((episode) => this.views.idOf(episodeKind, episode)),
      history: this.#history.ofItems(profile, items),
    };
  }

  async agent_case(id: string): Promise<Trail> {
    const agentCase = this.memory.get(caseKind, id)!;
    const text = `${agentCase.taskIntent}\n\n${agentCase.approach}`;
    return {
      text,
      messages: await this.#sourcesOfCase(agentCase),
      derivedFrom: [],
      history: this.#history.ratingsOf(id),
    };
  }

  async agent_skill(id: string): Promise<Trail> {
    const skill = this.memory.get(skillKind, id)!;
    const cases = casesBehind(this.memory, skill);
    return {
      text: skillContent(this.memory, skill),
      messages: (await Promise.all(cases.map((agentCase) => this.#sourcesOfCase(agentCase)))).flat(),
      derivedFrom: cases.map((agentCase) => this.views.idOf(caseKind, agentCase)),
      history: this.#history.ratingsOf(id),
    };
  }

  /** The messages are their users', so a key that reaches only the agent does not get them. */
  async #sourcesOfCase({ parentId, userIds }: AgentCase): Promise<Message[]> {
    const { owner: agent } = this.memory;
    for (const holder of [agent, ...userIds.map((id) => ownerIn(agent, "user", id))]) {
      if (!reachesOwner(this.call.grant, holder)) continue;
      const sources = sourcesOf(await this.call.services.reader.open(holder), parentId);
      if (sources.length > 0) return sources;
    }
    return [];
  }
}
