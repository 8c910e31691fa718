// Two questions have no subject to search for: "What do you know about me?" and "What did we do last time?"

import { englishness } from "../memory/language.ts";
import { UNCALIBRATED } from "../providers/models/calibration.ts";
import type { Passage } from "./index/passages.ts";
import { ASKS, OF_SELF } from "./index/sentences.ts";
import { type Claim, claimsOf, subjectsOf, tellingOf, tellsOfChange } from "./ranking/claims.ts";
import { Evidence } from "./ranking/evidence.ts";
import { type EncodedQuery, type Hit, hitOf, Ranker } from "./ranking/ranker.ts";
import { isAssistant, type Item } from "./ranking/threads.ts";
import { LASTING } from "./ranking/traits.ts";
import { INTENTS, isSmallTalk, LAST_TIME_TERMS } from "./ranking/wording.ts";

/** A query in any words or language that is this much closer to one of the two questions than to anything else is taken for it. */
const SAME_QUESTION = 0.5;
/** How many statements are weighed, of those that sound lasting and of the others, newest first. */
const WEIGHED = { lasting: 300, other: 150 };
const MAX_STATEMENTS = 60;
const WORTH = { lasting: 0.5, ofSelf: 0.15, change: 0.1, passing: -0.45, least: 0.45, sameSubject: -0.08 };
/** What someone is doing or wants just now. */
const PASSING = new RegExp(
  String.raw`\b(?:you|please|let['’]s|today|tonight|yesterday|this (?:morning|afternoon|evening)|` +
    String
      .raw`(?:i|we)(?:['’]?m| am|['’]re| are|['’]d| would)? (?:trying|looking|wondering|getting|need|want|like to))\b`,
  "i",
);
/** A longer silence ends a conversation, also within one session. */
const CONVERSATION_GAP_MS = 6 * 3_600_000;
const MAX_TURNS = 100;

type Admits = (passage: Passage) => boolean;

/** Null if the query is neither question. */
export function overviewFor(reading: EncodedQuery, admits: Admits, now: number): Hit[] | null {
  const { index, question, encoding } = reading;
  const { wants, sequence, named, isForeign } = question;
  const { asks: { aboutMe, lastTime }, personal, impersonal } = encoding?.calibration ?? UNCALIBRATED;
  const other = Math.max(personal, impersonal);
  const asksAboutMe = wants.aboutMe || (isForeign && aboutMe - other >= SAME_QUESTION);
  const hasNoSubject = named.length === 0 && sequence.every((term) => LAST_TIME_TERMS.has(term));
  const asksLastTime = (wants.lastTime && (hasNoSubject || asksAboutMe)) ||
    (isForeign && lastTime - other >= SAME_QUESTION);
  if (index.memory.owner.track !== "user" || !(asksAboutMe || asksLastTime)) return null;

  const evidence = new Evidence(index, { ...question, wants: { ...wants, aboutMe: asksAboutMe } }, encoding);
  const items = index.items.filter((item, row): item is Item => item?.row === row && admits(item.passage))
    .sort((a, b) => index.times[b.row] - index.times[a.row] || b.row - a.row);
  const latest = asksLastTime ? latestConversation(evidence, items, now) : [];
  const lasting = asksAboutMe ? lastingStatements(evidence, items) : [];
  const served = new Set(lasting.map(({ passage }) => passage));
  return [...lasting, ...latest.filter(({ passage }) => !served.has(passage))].sort((a, b) => b.score - a.score);
}

/** The facts that hold, and what the user has said of themselves, over as many parts of their life as there are. */
function lastingStatements(evidence: Evidence, newestFirst: Item[]): Hit[] {
  const { id: owner } = evidence.index.memory.owner;
  const own = newestFirst.filter(({ passage: { message }, laterRows }) =>
    message?.role === "user" && message.senderId === owner && !laterRows
  );
  const { lasting = [], other = [] } = Object.groupBy(
    own,
    ({ passage }) => LASTING.test(passage.text) ? "lasting" : "other",
  );
  const facts = newestFirst.filter(({ passage }) => passage.kind === "fact");
  const weighed = [
    ...facts.slice(0, WEIGHED.lasting),
    ...lasting.slice(0, WEIGHED.lasting),
    ...other.slice(0, WEIGHED.other),
  ]
    .filter((item) => tellingOf(item).terms.size > 0).map((item) => {
      const claims = claimsOf(evidence, item);
      const worths = claims.map((claim) => worthOf(evidence, claim) + (item.passage.message ? 0 : WORTH.lasting));
      const worth = Math.max(...worths);
      const subjects = subjectsOf(evidence, claims[worths.indexOf(worth)]);
      return { item, worths, worth, subject: subjects.indexOf(Math.max(...subjects)) };
    }).filter(({ worth }) => worth >= WORTH.least).sort((a, b) => b.worth - a.worth);
  for (const alike of Map.groupBy(weighed, ({ subject }) => subject).values()) {
    alike.forEach((statement, place) => statement.worth += place * WORTH.sameSubject);
  }
  const chosen = weighed.sort((a, b) => b.worth - a.worth).slice(0, MAX_STATEMENTS);

  const changes = own.slice(0, WEIGHED.other).filter(({ passage }) => tellsOfChange(passage.text));
  const pool = new Set([...chosen.map(({ item }) => item), ...changes]);
  const successors = Ranker.packaged.successors(evidence, [...pool], chosen.length);
  // What is overtaken goes last, and its successor takes its place.
  const current = new Set(chosen.map(({ item }) => {
    while (successors.has(item)) item = successors.get(item)!;
    return item;
  }));
  const worths = new Map(chosen.map(({ item, worths }) => [item, worths.slice(1)]));
  return [...new Set([...current, ...successors.keys(), ...successors.values()])].map((item, place) => ({
    ...hitOf(evidence, item, scoreAt(place), () => [["lasting", scoreAt(place)]], successors.get(item)),
    statementScores: () => worths.get(item) ?? [],
  }));
}

function worthOf(evidence: Evidence, claim: Claim): number {
  const { text } = claim;
  if (ASKS.test(text)) return 0;
  return Math.max(0, ...subjectsOf(evidence, claim)) + WORTH.lasting * Number(LASTING.test(text)) +
    WORTH.ofSelf * Number(OF_SELF.test(text) || englishness(text) < 0) + WORTH.change * Number(tellsOfChange(text)) +
    WORTH.passing * Number(PASSING.test(text));
}

/** Its episode, its opening and then the rest from the end back, with the users' turns before the replies. */
function latestConversation(evidence: Evidence, newestFirst: Item[], now: number): Hit[] {
  const { times } = evidence.index;
  // The chat that asks may have been added already, with a greeting and this very question.
  const isSubstantial = ({ passage: { message, text } }: Item): boolean =>
    (message?.role ?? "user") === "user" && !isSmallTalk(text) &&
    !(ASKS.test(text) && text.length < 80 && (INTENTS.lastTime.test(text) || INTENTS.aboutMe.test(text)));
  const last = newestFirst.find((item) => times[item.row] <= now && isSubstantial(item)) ??
    newestFirst.findLast(isSubstantial);
  if (!last) return [];
  const turns = newestFirst.filter(({ passage, row }) =>
    passage.facets.sessionId === last.passage.facets.sessionId && passage.kind !== "fact" &&
    passage.message?.role !== "tool" && times[row] - times[last.row] < CONVERSATION_GAP_MS
  );
  const end = turns.findIndex(({ row }, at) => at > 0 && times[turns[at - 1].row] - times[row] > CONVERSATION_GAP_MS);
  const conversation = end < 0 ? turns : turns.slice(0, end);
  const opening = conversation.findLast((item) => item.passage.message && isSubstantial(item));
  const precedence = (item: Item): number =>
    !item.passage.message ? 0 : item === opening ? 1 : isAssistant(item) ? 3 : 2;
  return conversation.sort((a, b) => precedence(a) - precedence(b)).slice(0, MAX_TURNS).map((item, place) => ({
    ...hitOf(evidence, item, scoreAt(place), () => [["latest", scoreAt(place)]]),
    passage: item.passage,
    statementScores: () => [],
  }));
}

function scoreAt(place: number): number {
  return 0.5 + 0.4 / (1 + place / 10);
}
