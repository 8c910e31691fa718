// With no chat model to mark a statement superseded, a question about the present still has to get the newer one.

import type { Evidence } from "./evidence.ts";
import type { Item } from "./threads.ts";

/** How many of the best statements are checked for an update, and among how many items: more if the query says "now". */
const REACH = { latest: { checked: 3, searched: 30 }, present: { checked: 1, searched: 8 } };
const MARGIN = 0.05;
/** Standings, as `Evidence.standing` gives them. */
const MAX_MEANING_LOSS = 0.9;
const MIN_LIKENESS = 0.55;

const CHANGE = new RegExp(
  String.raw`\b(?:now|moved|relocated|switched|changed|quit|started|joined|became|replaced|upgraded|updated|sold|new|` +
    String.raw`no longer|any ?more|these days|instead|actually|rescheduled|postponed|stopped|gave up|promoted)\b`,
  "i",
);

/**
 * What to add to each score so that an update comes just before the statement that it overtakes. `ranked` is best
 * first. An update is later, from the same sender, on the same subject, and either tells of a change or restates.
 */
export function liftsForUpdates(
  evidence: Evidence,
  ranked: readonly { item: Item; logit: number }[],
): Map<Item, number> {
  const lifts = new Map<Item, number>();
  const timeOf = (item: Item): number => evidence.index.times[item.rows[0]];
  const { checked, searched } = evidence.question.wants.latest ? REACH.latest : REACH.present;
  const statements = ranked.slice(0, searched).filter(({ item }) =>
    (item.passage.kind === "fact" || item.passage.message?.role === "user") && !evidence.traits(item).endsAsking
  );
  for (const old of statements.slice(0, checked)) {
    const updates = statements.filter(({ item }) =>
      (timeOf(item) > timeOf(old.item) ||
        (timeOf(item) === timeOf(old.item) && item.thread === old.item.thread && item.at > old.item.at)) &&
      overtakes(evidence, item, old.item)
    ).sort((a, b) => timeOf(a.item) - timeOf(b.item) || a.item.at - b.item.at);
    let toBeat = old.logit + (lifts.get(old.item) ?? 0);
    for (const { item, logit } of updates) {
      lifts.set(item, Math.max(lifts.get(item) ?? 0, toBeat + MARGIN - logit));
      toBeat = logit + lifts.get(item)!;
    }
  }
  return lifts;
}

function overtakes(evidence: Evidence, later: Item, earlier: Item): boolean {
  if (later.passage.message?.senderId !== earlier.passage.message?.senderId) return false;
  const words = evidence.mask(earlier);
  const restates = words !== 0 && (evidence.mask(later) & words) === words;
  const changes = CHANGE.test(later.passage.text);
  if (!evidence.vector) return restates && changes;
  const likeness = evidence.likeness(later, earlier);
  return (changes || (restates && likeness > 0.5)) && evidence.standing(likeness) >= MIN_LIKENESS &&
    evidence.meaning(later) >= evidence.meaning(earlier) - MAX_MEANING_LOSS;
}
