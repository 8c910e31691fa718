// Reads the benchmarks' files into one shape. Their data is not part of this project.

import { join } from "node:path";
import { tokenize } from "../../src/search/index/tokenizer.ts";
import { readChats, readPeople } from "./invented.ts";

export interface Turn {
  message_id: string;
  sender_id: string;
  sender_name?: string;
  role: string;
  timestamp: number;
  content: string;
}

export interface Question {
  text: string;
  category: string;
  /** The ids of the messages that answer it. None if nothing does. */
  evidence: string[];
  /** The part of the evidence that matters. */
  sentence?: string;
}

export interface Conversation {
  set: string;
  /** Its place in its file. A conversation and what is derived from it are never on both sides of a split. */
  number: number;
  sessions: Turn[][];
  questions: Question[];
  /** The id of the message that overtakes each one that no longer holds, where that is known. */
  successors?: Map<string, string>;
}

interface LocomoSample {
  conversation: Record<string, string | { speaker: string; dia_id: string; text: string; blip_caption?: string }[]>;
  qa: { question: string; answer?: string | number; category: number; evidence: string[] }[];
}

interface BeamChat {
  sessions: Turn[][];
  questions: { question: string; evidence: string[] }[];
}

interface Requester {
  sessions: Turn[][];
  requests: { request: string; evidence: string[]; sentence: string }[];
  unrelated: string[];
}

const LOCOMO_CATEGORIES = ["multi-hop", "temporal", "open-domain", "single-hop"];

/** A folder's `locomo*.json`, the bursts made from them, `beam*.json` and `next_requests*.json`, and what is invented. */
export function readConversations(folder: string): Conversation[] {
  const read = <T>(prefix: string): T[] =>
    [...Deno.readDirSync(folder)].map(({ name }) => name).filter((name) =>
      name.startsWith(prefix) && name.endsWith(".json")
    )
      .sort().flatMap((name) => JSON.parse(Deno.readTextFileSync(join(folder, name))));
  const samples = read<LocomoSample>("locomo");
  const conversations = [
    ...samples.map(fromLocomo),
    ...samples.map(inBursts),
    ...read<BeamChat>("beam").map(fromBeam),
    ...read<Requester>("next_requests").map(fromRequester),
  ];
  if (conversations.length === 0) throw new Error(`${folder} has no locomo*.json, beam*.json or next_requests*.json`);
  return [...conversations, ...readChats(), ...readPeople()];
}

function fromLocomo({ conversation, qa }: LocomoSample, number: number): Conversation {
  const sessions = Object.entries(conversation).flatMap(([name, turns]) => {
    if (typeof turns === "string") return [];
    const [time, date] = String(conversation[`${name}_date_time`]).split(" on ");
    return [turns.map(({ speaker, dia_id, text, blip_caption }, at) => ({
      message_id: dia_id,
      sender_id: speaker.toLowerCase(),
      sender_name: speaker,
      role: "user",
      timestamp: Date.parse(`${date} ${time} UTC`) + at * 1000,
      content: blip_caption ? `${text} [shared a picture: ${blip_caption}]` : text,
    }))];
  });
  const questions = qa.filter(({ category }) => category <= LOCOMO_CATEGORIES.length)
    .map(({ question, category, evidence }) => ({
      text: question,
      category: LOCOMO_CATEGORIES[category - 1],
      evidence,
    }));
  return { set: "LoCoMo", number, sessions, questions: answerable(questions, sessions) };
}

function fromBeam({ sessions, questions }: BeamChat, number: number): Conversation {
  const all = questions.map(({ question, evidence }) => ({ text: question, category: "", evidence }));
  return { set: "BEAM", number, sessions, questions: answerable(all, sessions) };
}

function fromRequester({ sessions, requests, unrelated }: Requester, number: number): Conversation {
  const questions = [
    ...requests.map(({ request, evidence, sentence }) => ({ text: request, category: "request", evidence, sentence })),
    ...unrelated.map((text) => ({ text, category: "unrelated", evidence: [] })),
  ];
  return { set: "Requests", number, sessions, questions };
}

function answerable(questions: Question[], sessions: Turn[][]): Question[] {
  const ids = new Set(sessions.flat().map(({ message_id }) => message_id));
  return questions.map((question) => ({ ...question, evidence: [...ids.intersection(new Set(question.evidence))] }))
    .filter(({ evidence }) => evidence.length > 0);
}

/**
 * A stand-in for people who send several short messages in a row: each turn is cut between sentences and loses its
 * names. The evidence becomes the piece that shares most with the answer, which flatters keyword matching.
 */
function inBursts(sample: LocomoSample, number: number): Conversation {
  const { sessions, questions } = fromLocomo(sample, number);
  const names = new RegExp(
    String.raw`,? ?\b(?:${sample.conversation.speaker_a}|${sample.conversation.speaker_b})\b`,
    "g",
  );
  let breaks = 0;
  const pieces = new Map(
    sessions.flat().map((turn) => [
      turn.message_id,
      turn.content.replace(names, "").replace(/(?<=[.!?]) +(?!\[)/g, () => ++breaks % 10 % 3 === 1 ? " " : "\0").split(
        "\0",
      )
        .filter((content) => content.trim() !== "")
        .map((content, at) => ({ ...turn, content, message_id: `${turn.message_id}.${at}` })),
    ]),
  );
  const answers = new Map(sample.qa.flatMap(({ question, answer }) => answer ? [[question, String(answer)]] : []));
  const shared = (one: string, other = ""): number =>
    new Set(tokenize(one)).intersection(new Set(tokenize(other))).size;
  return {
    set: "Bursts",
    number,
    sessions: sessions.map((turns) => turns.flatMap(({ message_id }) => pieces.get(message_id)!)),
    questions: questions.map(({ text, evidence }) => {
      const fit = ({ content }: Turn): number =>
        2 * shared(content, answers.get(text)) + shared(content, text) + content.length / 1000;
      const best = (id: string): string => pieces.get(id)!.reduce((a, b) => fit(b) > fit(a) ? b : a).message_id;
      return { text, category: "", evidence: evidence.map(best) };
    }),
  };
}
