import { type Context, type Fact, factKind, type OwnerMemory, wordingOf } from "../../src/sdk/strategy.ts";

/** So many known facts go into a prompt, however long the history. */
const MAX_KNOWN = 24;
const MAX_QUERIES = 10;
const MAX_QUERY_LENGTH = 1000;

/** People tell of a change in these obliquely, in words that do not find the old value. So it is always shown. */
const MAINSTAYS = ["Where do I live?", "Where do I work, and as what?"];
const FACTS_PER_MAINSTAY = 2;
const RIVALS_PER_ATTRIBUTE = 4;

const wordings = new WeakMap<Fact, string>();

export function byWording(facts: readonly Fact[]): Map<string, Fact> {
  for (const fact of facts) if (!wordings.has(fact)) wordings.set(fact, wordingOf(fact.text));
  return new Map(facts.map((fact) => [wordings.get(fact)!, fact]));
}

/** The facts that these statements are likeliest to repeat or contradict. Each statement's best come first. */
export async function closestFacts(
  context: Context,
  memory: OwnerMemory,
  facts: Fact[],
  statements: string[],
): Promise<Fact[]> {
  if (facts.length <= MAX_KNOWN) return facts;
  const byId = new Map(facts.map((fact) => [fact.id, fact]));
  // They are few, where a list of the others would grow with the history.
  const except = new Set(memory.all(factKind).flatMap(({ id }) => byId.has(id) ? [] : id));
  const ranked = async (text: string, depth: number): Promise<{ rank: number; fact: Fact }[]> => {
    const found = await context.reader.search(memory.owner, { text, limit: MAX_KNOWN, kinds: ["fact"], except });
    return found.filter(({ id }) => byId.has(id)).slice(0, depth).map(({ id }, rank) => ({
      rank,
      fact: byId.get(id)!,
    }));
  };
  const groups = Map.groupBy(statements, (_, at) => Math.floor(at * MAX_QUERIES / statements.length));
  const queries = [...groups.values()].map((group) =>
    group.map((statement) => statement.slice(0, MAX_QUERY_LENGTH / group.length)).join("\n").toWellFormed()
  );
  const rankings = await Promise.all([
    ...MAINSTAYS.map((question) => ranked(question, FACTS_PER_MAINSTAY)),
    ...queries.map((query) => ranked(query, MAX_KNOWN)),
  ]);
  return [...new Set(rankings.flat().sort((a, b) => a.rank - b.rank).map(({ fact }) => fact))].slice(0, MAX_KNOWN);
}

/**
 * The facts that the model was not shown and that give another value for one of these attributes. Of each attribute
 * only the latest few count: it has one value at a time, though several people may each have theirs.
 */
export function unseenRivals(facts: Fact[], shown: Fact[], attributes: string[]): Fact[] {
  return [...new Set(attributes)].flatMap((attribute) =>
    facts.filter((fact) => fact.attribute === attribute && !shown.includes(fact))
      .sort((a, b) => b.timestamp - a.timestamp).slice(0, RIVALS_PER_ATTRIBUTE)
  ).slice(0, MAX_KNOWN);
}
