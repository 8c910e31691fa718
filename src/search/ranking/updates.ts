// With no chat model to mark a statement superseded, a question about the present still has to get the newer one.

import type { Evidence } from "./evidence.ts";
import type { Item } from "./threads.ts";

/** How many of the best statements are checked for an update, and among how many items: more if the query says "now". */
const REACH = { latest: { checked: 3, searched: 30 }, present: { checked: 1, searched: 8 } };
const MARGIN = 0.05;
/** An update keeps this share of the older statement's cosine to the query. One that follows another keeps more. */
const KEPT_COSINE = { first: 0.45, further: 0.8 };

const OF_SELF = /\b(?:i|we)\b/i;
const CHANGE = new RegExp(
  String.raw`\b(?:now|switched|changed|quit|left|started|became|replaced|upgraded|updated|sold|new|no longer|` +
    String.raw`any ?more|these days|instead|actually|rescheduled|postponed|moved to|stopped|gave up)\b`,
  "i",
);
/** The commonest changes share no word and little meaning with what they replace. They answer their own question only. */
const LIFE_CHANGES = [
  {
    asked: /\b(?:lives?|living|home|address|based|reside|city|town)\b/i,
    told: /\b(?:i|we)\b[^.!?]{0,20}\b(?:moved|relocated)(?: \w+){0,3} (?:to|into)\b(?! the (?:left|right|next))/i,
  },
  {
    asked: /\b(?:works?|working|job|employer|company|role)\b/i,
    told: /\b(?:i|we)\b[^.!?]{0,30}\b(?:joined|hired|promoted|new (?:job|role|position))\b/i,
  },
];

interface Ranked {
  item: Item;
  logit: number;
}

/** What to add to scores so that an update comes just before the statement that it overtakes. `ranked` is best first. */
export function liftsForUpdates(
  evidence: Evidence,
  ranked: readonly Ranked[],
  relatedCosine: number,
): Map<Item, number> {
  const { wants, dating } = evidence.question;
  if (dating || !(wants.latest || wants.present)) return new Map();
  const { checked, searched } = wants.latest ? REACH.latest : REACH.present;
  const statements = ranked.slice(0, searched).filter(({ item }) =>
    (item.passage.kind === "fact" || item.passage.message?.role === "user") && !evidence.traits(item).endsAsking
  );
  const updateOf = (earlier: Item): Ranked | undefined =>
    statements.filter(({ item }) => isLater(item, earlier) && overtakes(evidence, item, earlier, relatedCosine))
      .sort((a, b) => evidence.cosine(b.item) - evidence.cosine(a.item))[0];
  const lifts = new Map<Item, number>();
  for (let old of statements.slice(0, checked)) {
    for (let update = updateOf(old.item); update; old = update, update = updateOf(old.item)) {
      const needed = old.logit + (lifts.get(old.item) ?? 0) + MARGIN - update.logit;
      lifts.set(update.item, Math.max(lifts.get(update.item) ?? 0, needed));
    }
  }
  return lifts;
}

function isLater(one: Item, other: Item): boolean {
  const gap = one.passage.facets.timestamp! - other.passage.facets.timestamp!;
  return gap > 0 ||
    (gap === 0 && one.passage.message !== undefined && one.thread === other.thread && one.at > other.at);
}

/** The same sender, on the same subject, either tells of a change or says it over again. */
function overtakes(evidence: Evidence, later: Item, earlier: Item, relatedCosine: number): boolean {
  const [{ text, message }, before] = [later.passage, earlier.passage];
  if (message?.senderId !== before.message?.senderId) return false;
  const lifeChanges = LIFE_CHANGES.filter(({ told }) => told.test(text));
  const asked = lifeChanges.some((change) => change.asked.test(evidence.question.wording));
  const words = evidence.mask(earlier);
  const restates = words !== 0 && (evidence.mask(later) & words) === words;
  if (!evidence.vector) return asked || (restates && CHANGE.test(text));

  const kept = CHANGE.test(before.text) ? KEPT_COSINE.further : KEPT_COSINE.first;
  if (evidence.cosine(later) < kept * evidence.cosine(earlier)) return false;
  if (asked) return true;
  if (lifeChanges.length > 0 && !restates) return false;
  if (OF_SELF.test(before.text) && !OF_SELF.test(text) && !restates) return false;
  const closeness = (evidence.cosine(later) + evidence.likeness(later, earlier)) / 2;
  return CHANGE.test(text) ? closeness >= 0.9 * relatedCosine : restates && closeness >= 1.2 * relatedCosine;
}
