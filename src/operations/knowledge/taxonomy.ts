import { type Category, TAXONOMY_FILE, TAXONOMY_ID, taxonomyKind } from "../../memory/kinds/mod.ts";
import type { Draft } from "../../store/draft.ts";

/** Where a scope's space puts what fits nowhere. In a knowledge base, such a document has no category. */
export const FALLBACK_CATEGORY = "Others";

export const DEFAULT_CATEGORIES: Category[] = Object.entries({
  Technology: "Software, hardware, networks and data.",
  Science: "Research, mathematics and the natural sciences.",
  Medical: "Health, illness, treatment and care.",
  Finance: "Money, banking, investment, accounts and tax.",
  Legal: "Laws, contracts, regulation and disputes.",
  Education: "Teaching, courses and study.",
  Business: "How companies, markets and staff are run.",
  Engineering: "Machines, buildings and manufacturing.",
  Arts: "Literature, music, film and design.",
  Sports: "Games, teams and exercise.",
  Travel: "Places, journeys and lodging.",
  Food: "Cooking, drink and nutrition.",
  Environment: "Climate, energy and conservation.",
  Politics: "Government, policy and diplomacy.",
  History: "People and events of the past.",
  Psychology: "Mind and behaviour.",
  Agriculture: "Crops, livestock and forestry.",
  RealEstate: "Buying, letting and managing property.",
  Media: "News, publishing and broadcasting.",
  [FALLBACK_CATEGORY]: "Whatever fits no other category.",
}).map(([id, description]) => ({ id, description }));

export function putCategories(draft: Draft, categories: Category[]): Promise<void> {
  return draft.put(taxonomyKind, { id: TAXONOMY_ID, categories });
}

/** Gives a space the default taxonomy unless it has a file of its own, sound or not. */
export async function offerTaxonomy(draft: Draft): Promise<void> {
  if (!draft.hasFile(TAXONOMY_FILE)) await putCategories(draft, DEFAULT_CATEGORIES);
}
