// What has happened to a memory since it was made.

import { z } from "zod";
import {
  CORRECTION_ACTIONS,
  type Episode,
  episodeKind,
  type Fact,
  factKind,
  feedbackKind,
  isCorrected,
  type Profile,
  type ProfileItem,
} from "../../memory/kinds/mod.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { isUsersOwn } from "../../memory/profile_items.ts";
import { successorOfFact, supersessions } from "../../memory/supersession.ts";
import { episodeOfFact } from "../../memory/visibility.ts";
import { correctionsOf } from "../../store/corrections.ts";
import type { Views } from "../views.ts";

const happeningSchema = z.object({
  event: z.enum([...CORRECTION_ACTIONS, "merged_into", "supersedes", "superseded_by", "rated"]),
  at: z.string().nullable().describe("Null where the files do not say"),
  memory_id: z.string().nullish().describe("The other memory"),
  content: z.string().nullish().describe("The other fact's text"),
  item_id: z.string().nullish(),
  fields: z.array(z.string()).nullish(),
  rating: z.string().nullish(),
  reason: z.string().nullish(),
  note: z.string().nullish(),
  suggestion: z.string().nullish(),
});

export const historySchema = z.array(happeningSchema);

type Happening = z.output<typeof happeningSchema>;

export class History {
  constructor(private readonly memory: OwnerMemory, private readonly views: Views) {}

  ofEpisode(episode: Episode): Happening[] {
    const { memory, views } = this;
    const history: Happening[] = correctionsOf(memory, episode.id)
      .map(({ action, timestamp, fields, reason, note }) => (
        { event: action, at: views.time(timestamp), fields, reason, note }
      ));
    const wasEditedByHand = isCorrected(episode) && episode.editedAt === null;
    if (wasEditedByHand) history.push({ event: "edited", at: null, fields: ["episode"] });
    return [...history, ...this.#mergeOf(episode), ...this.ratingsOf(episode.id), ...this.ratingsOf(episode.parentId)];
  }

  ofFact(fact: Fact): Happening[] {
    const { memory, views } = this;
    const replaced = [...memory.derived(supersessions)]
      .flatMap(([id, later]) => later.id === fact.id ? memory.get(factKind, id) ?? [] : []);
    const successor = successorOfFact(memory, fact.id);
    return [
      ...replaced.map((earlier): Happening => ({
        event: "supersedes",
        at: views.time(fact.timestamp),
        memory_id: views.idOf(factKind, earlier),
        content: earlier.text,
      })),
      ...(successor ? [successor] : []).map((later): Happening => ({
        event: "superseded_by",
        at: views.time(later.timestamp),
        memory_id: views.successorId(later),
        content: memory.get(factKind, later.id)?.text,
      })),
      ...this.#mergeOf(episodeOfFact(memory, fact)),
    ];
  }

  ofItems(profile: Profile, items: readonly ProfileItem[]): Happening[] {
    return items.flatMap((item) => {
      const edits: Happening[] = isUsersOwn(profile, item) ? [{ event: "edited", at: null }] : [];
      return [...edits, ...this.ratingsOf(item.item_id)].map((happening) => ({ ...happening, item_id: item.item_id }));
    });
  }

  ratingsOf(id: string | null): Happening[] {
    return this.memory.childrenOf(feedbackKind, id).map(({ timestamp, rating, reason, note, suggestion }) => (
      { event: "rated", at: this.views.time(timestamp), rating, reason, note, suggestion }
    ));
  }

  #mergeOf(episode: Episode | undefined): Happening[] {
    const id = episode?.deprecatedBy;
    return id ? [{ event: "merged_into", at: null, memory_id: this.views.idOf(episodeKind, { id }) }] : [];
  }
}
