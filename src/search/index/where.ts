// Hands Orama the equalities of a filter. They only narrow a search down: `memory/filter.ts` still decides on each row.

import { type Facets, isMap } from "../../memory/filter.ts";
import type { Passage } from "./passages.ts";

/** Each is a field and a value, as `session_id=s1`. */
export type Equalities = string[];

/** `recall` filters on a passage's own facets and `search` on its group's, so a row is listed under both. */
export function equalitiesOf({ facets, group }: Passage): Equalities {
  const own = equalitiesIn(facets);
  return facets === group.facets ? own : [...new Set([...own, ...equalitiesIn(group.facets)])];
}

/** What a valid filter demands, as far as it can be put as lists from each of which a row has to meet one equality. */
export function demandsOf(filter: unknown): Equalities[] {
  if (!isMap(filter)) return [];
  return Object.entries(filter).flatMap(([name, condition]) => {
    if (condition === null) return [];
    if (name === "AND") return (condition as unknown[]).flatMap(demandsOf);
    if (name === "OR") {
      const branches = (condition as unknown[]).map((branch) => demandsOf(branch)[0]);
      return branches.length > 0 && branches.every(Boolean) ? [branches.flat()] : [];
    }
    const values = isMap(condition) ? condition.in ?? condition.eq : condition;
    return name === "session_id" && values !== undefined ? [[values].flat().map((value) => `${name}=${value}`)] : [];
  });
}

function equalitiesIn({ sessionId }: Facets): Equalities {
  return typeof sessionId === "string" ? [`session_id=${sessionId}`] : [];
}
