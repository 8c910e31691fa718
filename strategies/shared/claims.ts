// Turns what a model claims of a conversation into facts and requests to forget, trusting none of its numbers.

import { z } from "zod";
import {
  contentHash,
  datingOf,
  DAY_MS,
  type Episode,
  type Fact,
  formatDate,
  likeliestSource,
  opening,
  type Owner,
  parseTime,
  type Source,
  timeOf,
  type Unsaved,
  wordingOf,
} from "../../src/sdk/strategy.ts";
import { numbers, picked } from "./asking.ts";

const MAX_ATTRIBUTE_LENGTH = 40;

const claimSchema = z.object({
  text: z.string(),
  messages: numbers,
  since: z.string().nullable().default(null),
  attribute: z.string().nullable().default(null),
  supersedes: numbers,
  relation: z.enum(["changed", "mistaken", "forget"]).nullable().default(null),
});

export const claimsSchema = z.object({ facts: z.array(claimSchema), restated: numbers });

type Claim = z.output<typeof claimSchema>;

/** What the model was shown, in the order of its numbers. */
export interface Shown {
  owner: Owner;
  episode: Episode;
  messages: Source[];
  known: Fact[];
  zone: string;
}

export interface Findings {
  facts: Unsaved<Fact>[];
  restated: Fact[];
  /** What the owner asked to have forgotten, with the messages in which they asked. */
  forget: { messages: Source[]; facts: Fact[] };
}

export function findingsIn(answers: z.output<typeof claimsSchema>[], shown: Shown): Findings {
  const { owner, messages, known } = shown;
  const claims = answers.flatMap(({ facts }) => facts);
  // Neither a tool, nor the assistant, nor another member of a group can make someone's memory forget.
  const requests = claims.filter((claim) =>
    claim.relation === "forget" &&
    sourcesOfClaim(claim, messages).some(({ role, senderId }) => role === "user" && senderId === owner.id)
  );
  return {
    facts: claims.filter(({ relation }) => relation !== "forget").flatMap((claim) => factOf(claim, shown) ?? []),
    restated: picked(known, answers.flatMap(({ restated }) => restated)),
    forget: {
      messages: requests.flatMap((claim) => sourcesOfClaim(claim, messages)),
      facts: picked(known, requests.flatMap(({ supersedes }) => supersedes)),
    },
  };
}

/** Null if nothing in the conversation bears on it. */
function factOf(claim: Claim, { episode, messages, known, zone }: Shown): Unsaved<Fact> | null {
  // A small model may copy a message's number into the text instead of citing it.
  const text = claim.text.trim().replace(/^\d+\. /, "");
  const sources = sourcesOfClaim({ ...claim, text }, messages);
  if (wordingOf(text) === "" || (messages.length > 0 && sources.length === 0)) return null;
  const timestamp = sources.length > 0 ? timeOf(sources) : episode.timestamp;
  const contradicts = picked(known, claim.supersedes).map(({ id }) => id);
  const since = startOf(claim.since ?? "", zone);
  return {
    timestamp,
    parentType: "episode",
    parentId: episode.id,
    sessionId: episode.sessionId,
    messageIds: sources.map(({ messageId }) => messageId),
    episodeHash: contentHash(episode.content),
    contradicts,
    corrects: claim.relation === "mistaken" && contradicts.length > 0,
    validFrom: since !== null && since < timestamp - DAY_MS ? since : null,
    attribute: opening(wordingOf(claim.attribute ?? ""), MAX_ATTRIBUTE_LENGTH) || null,
    text: withAbsoluteDate(text, timestamp, zone),
  };
}

function sourcesOfClaim(claim: Claim, messages: Source[]): Source[] {
  const cited = picked(messages, claim.messages);
  return cited.length > 0 ? cited : likeliestSource(messages, claim.text);
}

/** The first instant of a day, a month or a year. */
function startOf(date: string, zone: string): number | null {
  const [, year, month = "01", day = "01"] = /^([12]\d{3})(?:-(\d\d))?(?:-(\d\d))?(?![\d-])/.exec(date.trim()) ?? [];
  return year ? parseTime(`${year}-${month}-${day}`, zone) : null;
}

/**
 * Adds the days that a statement's relative time stands for, unless it has a date already. Models are asked to do
 * this in any language. This makes sure of it in English, since small ones often do not.
 */
function withAbsoluteDate(text: string, saidAt: number, zone: string): string {
  const dating = datingOf(text, saidAt, zone, () => saidAt);
  if (dating?.relative) {
    const [{ start, end }] = dating.periods;
    const days = new Set([start, end - 1].map((time) => formatDate(time, zone)));
    return `${text} (${dating.phrase}: ${[...days].join(" to ")})`;
  }
  // `datingOf` reads questions about the past.
  const ahead = dating ? null : /\b(day after )?tomorrow\b/i.exec(text);
  if (!ahead) return text;
  return `${text} (${ahead[0]}: ${Temporal.PlainDate.from(formatDate(saidAt, zone)).add({ days: ahead[1] ? 2 : 1 })})`;
}
