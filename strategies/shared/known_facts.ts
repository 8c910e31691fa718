import { type Fact, type Owner, type Services, wordingOf } from "../../src/sdk/strategy.ts";

/** So many known facts go into a prompt, however long the history. */
const MAX_KNOWN = 30;
const MAX_QUERIES = 10;
const MAX_QUERY_LENGTH = 1000;

const wordings = new WeakMap<Fact, string>();

export function byWording(facts: readonly Fact[]): Map<string, Fact> {
  for (const fact of facts) if (!wordings.has(fact)) wordings.set(fact, wordingOf(fact.text));
  return new Map(facts.map((fact) => [wordings.get(fact)!, fact]));
}

/** The facts that these statements are likeliest to repeat or contradict. Each statement's best come first. */
export async function closestFacts(
  services: Services,
  owner: Owner,
  facts: Fact[],
  statements: string[],
): Promise<Fact[]> {
  if (facts.length <= MAX_KNOWN) return facts;
  const byId = new Map(facts.map((fact) => [fact.id, fact]));
  const ids = new Set(byId.keys());
  const queries = Map.groupBy(statements, (_, at) => Math.floor(at * MAX_QUERIES / statements.length));
  const rankings = await Promise.all([...queries.values()].map(async (group) => {
    const { hits } = await services.indexes.run("retrieve", owner, {
      text: group.map((statement) => statement.slice(0, MAX_QUERY_LENGTH / group.length)).join("\n").toWellFormed(),
      method: "hybrid",
      depth: MAX_KNOWN,
      kinds: ["fact"],
      ids,
    });
    return hits.slice(0, MAX_KNOWN).map(({ passage }, rank) => ({ rank, fact: byId.get(passage.id)! }));
  }));
  return [...new Set(rankings.flat().sort((a, b) => a.rank - b.rank).map(({ fact }) => fact))].slice(0, MAX_KNOWN);
}
