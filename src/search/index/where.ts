// Hands Orama the equalities of a filter. They only narrow a search down: `memory/filter.ts` still decides on each row.

import { isMap } from "../../support/json.ts";
import type { Passage } from "./passages.ts";

/** Each is a field and a value, as `session_id="s1"`. */
export type Equalities = string[];

/** Whose facets a filter is about: each passage's, as in `recall`, or its group's, as in `search`. */
export type FilterSubject = "passage" | "group";

/** A group's metadata is that of all its messages, which is too much to list for each of them. */
export function equalitiesOf({ facets, group }: Passage): Equalities {
  const equalities = typeof facets.sessionId === "string" ? [equality("session_id", facets.sessionId)] : [];
  const { sessionId } = group.facets;
  if (typeof sessionId === "string" && sessionId !== facets.sessionId) {
    equalities.push(equality("session_id", sessionId));
  }
  for (const labels of facets.metadata ?? []) {
    for (const [key, value] of Object.entries(labels)) equalities.push(equality(`metadata.${key}`, value));
  }
  return equalities;
}

/** What a valid filter demands, as far as it can be put as lists from each of which a row has to meet one equality. */
export function demandsOf(filter: unknown, subject: FilterSubject, prefix = ""): Equalities[] {
  if (!isMap(filter)) return [];
  return Object.entries(filter).flatMap(([key, condition]) => {
    const name = prefix + key;
    if (condition === null) return [];
    if (name === "metadata") return demandsOf(condition, subject, "metadata.");
    if (name === "AND") return (condition as unknown[]).flatMap((part) => demandsOf(part, subject));
    if (name === "OR") {
      const branches = (condition as unknown[]).map((branch) => demandsOf(branch, subject)[0]);
      return branches.length > 0 && branches.every(Boolean) ? [branches.flat()] : [];
    }
    const isListed = name === "session_id" || (subject === "passage" && name.startsWith("metadata."));
    const values = isMap(condition) ? condition.in ?? condition.eq : condition;
    return isListed && values !== undefined ? [[values].flat().map((value) => equality(name, value))] : [];
  });
}

function equality(name: string, value: unknown): string {
  return `${name}=${JSON.stringify(value)}`;
}
