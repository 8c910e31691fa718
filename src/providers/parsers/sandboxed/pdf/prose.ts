// From the lines and tables of all pages to markdown: paragraphs, headings and lists.

import { table } from "../markdown.ts";
import { commonest, runsOf, widthOf } from "./geometry.ts";
import { type Block, isTable, type Line, type PageLayout } from "./layout.ts";
import { UNSPACED } from "./phrases.ts";
import type { Table } from "./tables.ts";

/** A page's layout, and text that needs none: comments, and what OCR has read. */
export interface PageText extends PageLayout {
  after: string[];
}

type Part = Block | string;

const BULLET = /^(?:[•◦▪▫■□●○‣⁃∙·➢➤►\ue000-\uf8ff]\s*|[–*-]\s+)(?=\S)/u;
const ITEM_NUMBER = /^(?:\d{1,3}[.)]|\(\w{1,3}\)|\[\d+\])\s/;
const SENTENCE_END = /[.!?:;。！？]["'”’)]?$/;
const MAX_HEADING_LENGTH = 200;
/** How far a printed page number may be from the page's place in the file. */
const MAX_PAGE_OFFSET = 30;

const isLine = (part: Part): part is Line => typeof part !== "string" && !isTable(part);
const sizeOf = ({ size }: Line): number => Math.round(size * 2) / 2;

export function markdownOf(pages: PageText[]): string {
  const bodySize = commonest(
    pages.flatMap(({ body }) => body),
    (block) => isTable(block) ? 0 : sizeOf(block),
    (block) => isTable(block) ? 0 : block.text.length,
  );
  const parts = withMarginsOnce(pages, bodySize);
  const lines = parts.filter(isLine);
  const join = joinerFor(lines);
  const leading = leadingsOf(lines);
  const groups = runsOf(parts, (part, last, run) => {
    if (isLine(part) && isLine(last)) return startsParagraph(part, last, run.length, leading.get(sizeOf(part)));
    return !continuesTable(part, last, run[0]);
  });
  const isHeading = (group: Part[]): group is Line[] => group.every(isLine) && looksLikeHeading(group, bodySize);
  const sizes = [...new Set(groups.filter(isHeading).map(([line]) => sizeOf(line)))].sort((a, b) => b - a);

  const texts = groups.map((group) => {
    const [first] = group;
    if (typeof first === "string") return first;
    if (isTable(first)) {
      const [header, ...rows] = (group as Table[]).flatMap((part) => {
        const places = placesIn(first, part);
        return part.rows.map((row) => first.columns.map((_, at) => (row[places.indexOf(at)] ?? []).reduce(join, "")));
      });
      return table([header, ...rows.filter((row) => row.some((cell, at) => cell !== header[at]))]);
    }
    const paragraph = group as Line[];
    if (isHeading(group)) {
      const level = Math.min(6, sizes.indexOf(sizeOf(first)) + 1);
      return `${"#".repeat(level)} ${paragraph.map(({ text }) => text).reduce(join)}`;
    }
    return runsOf(paragraph, (line, last) => !wraps(last, line))
      .map((run) => run.map(({ text }) => text).reduce(join).replace(BULLET, "- ").replace(/^#+ /, "\\$&")).join("\n");
  });
  return texts.join("\n\n").replace(/[[\u00ad\p{Cc}]--\n]/gv, "");
}

/** A running header or footer is said once, however many pages repeat it with their number. */
function withMarginsOnce(pages: PageText[], bodySize: number): Part[] {
  const wordings = (line: Line, page: number): string[] => [
    line.text,
    ...[...line.text.matchAll(/\d+/g)]
      .filter(([number]) => Math.abs(Number(number) - page) <= MAX_PAGE_OFFSET && sizeOf(line) <= bodySize * 1.25)
      .map(({ 0: number, index }) =>
        `${line.text.slice(0, index)}#${Number(number) - page}${line.text.slice(index + number.length)}`
      ),
  ];
  const counts = new Map<string, number>();
  for (const [at, { header, footer }] of pages.entries()) {
    for (const key of [...header, ...footer].flatMap((line) => wordings(line, at))) {
      counts.set(key, (counts.get(key) ?? 0) + 1);
    }
  }
  const said = new Set<string>();
  const [opening, closing]: Part[][] = [[], []];
  const parts = pages.flatMap(({ header, body, footer, after }, at) => {
    const own = (margin: Line[], running: Part[]): Line[] =>
      margin.filter((line) => {
        const key = wordings(line, at).find((wording) => counts.get(wording)! > 1);
        if (key === undefined) return line.text !== String(at + 1);
        if (!said.has(key) && /\p{L}{2}/u.test(line.text)) running.push(line.text);
        said.add(key);
      });
    return [...own(header, opening), ...body, ...own(footer, closing), ...after];
  });
  return [...opening, ...parts, ...closing, ...new Set(pages.flatMap(({ stamps }) => stamps))];
}

/** The usual distance between baselines, for each size of type. */
function leadingsOf(lines: Line[]): Map<number, number> {
  const steps = lines.slice(1).flatMap((line, at) => {
    const step = line.baseline - lines[at].baseline;
    return step > 0 && step < 2.6 * line.size && wraps(lines[at], line) ? { size: sizeOf(line), step } : [];
  });
  const bySize = Map.groupBy(steps, ({ size }) => size);
  return new Map([...bySize].map(([size, all]) => [size, commonest(all, ({ step }) => Math.round(step))]));
}

/** Whether `line` goes on where `last` ran out of room. */
function wraps(last: Line, line: Line): boolean {
  if (BULLET.test(line.text) || ITEM_NUMBER.test(line.text) && !/[\p{Ll},]$/u.test(last.text)) return false;
  const firstWord = UNSPACED.test(line.text[0]) ? 1 : `${line.text} `.indexOf(" ");
  const room = widthOf(last.column) - widthOf(last);
  const needed = (firstWord + 1) * widthOf(line) / line.text.length + 2.5 * line.size;
  const runsOn = /^\p{Ll}/u.test(line.text) && /[\p{L},-]$/u.test(last.text) && widthOf(last) > 15 * last.size;
  return runsOn && !/[;{}=]/.test(line.text) || room < needed && widthOf(last) > 8 * last.size;
}

function startsParagraph(line: Line, last: Line, linesSoFar: number, leading = 1.3 * line.size): boolean {
  const isWrapped = wraps(last, line);
  if (Math.abs(line.size - last.size) > (isWrapped && !last.bold && !line.bold ? 0.13 : 0.05) * line.size) return true;
  const isMidSentence = isWrapped && !SENTENCE_END.test(last.text) && /^[\p{Ll}\p{Lo}]/u.test(line.text);
  if (line.bold !== last.bold && !isMidSentence) return true;
  const step = line.baseline - last.baseline;
  // At the top of the next column or page.
  if (step <= 0) return !isMidSentence;
  if (step > leading + 0.25 * line.size) return !(isMidSentence && step < 2.6 * line.size);
  return linesSoFar > 1 && line.left - last.left > 0.8 * line.size && SENTENCE_END.test(last.text);
}

/** A table that ends a page goes on in one with the same columns at the top of the next. */
function continuesTable(part: Part, last: Part, first: Part): boolean {
  if (![part, last].every((one) => typeof one !== "string" && isTable(one))) return false;
  const [table, above] = [part, last] as Table[];
  const places = placesIn(first as Table, table);
  return table.top < above.bottom && Math.abs(table.left - above.left) < 20 &&
    places.every((place, at) => place > (places[at - 1] ?? -1));
}

/** The column of `whole` that each of `part`'s stands under, or -1. A column may be empty on one page. */
function placesIn(whole: Table, part: Table): number[] {
  if (part === whole) return [...whole.columns.keys()];
  return part.columns.map(({ left, right }) => {
    const over = whole.columns.filter((column) => column.left < right && left < column.right);
    return over.length === 1 ? whole.columns.indexOf(over[0]) : -1;
  });
}

function looksLikeHeading(lines: Line[], bodySize: number): boolean {
  const text = lines.map(({ text }) => text).join(" ");
  if (text.length > MAX_HEADING_LENGTH || !/\p{L}/u.test(text) || BULLET.test(text)) return false;
  const size = sizeOf(lines[0]);
  return size >= 1.15 * bodySize && !/[.,;]$/.test(text) ||
    lines.length === 1 && lines[0].bold && size >= bodySize && !/[.,;:]$|: /.test(text) && text.length < 80;
}

/**
 * Joins wrapped lines. A hyphen at a line's end is the word's own if the document has that word with it elsewhere,
 * or has both halves as words and never the whole.
 */
function joinerFor(lines: Line[]): (before: string, after: string) => string {
  let words: Set<string> | undefined;
  const has = (word: string): boolean =>
    (words ??= new Set(lines.flatMap(({ text }, at) => {
      const found = text.toLowerCase().match(/\p{L}+(?:-\p{L}*)*/gu) ?? [];
      return found.slice(lines[at - 1]?.text.endsWith("-") ? 1 : 0);
    }))).has(word.toLowerCase());
  return (before, after) => {
    if (before === "" || UNSPACED.test(before.at(-1)!) && UNSPACED.test(after[0])) return before + after;
    const head = /([\p{L}\d]+)[-\u00ad‐]$/u.exec(before.slice(-40))?.[1];
    if (!head) return `${before} ${after}`;
    const tail = /^\p{Ll}+/u.exec(after)?.[0];
    const isOwn = !tail || /\d/.test(head) || has(`${head}-${tail}`) || has(head) && has(tail) && !has(head + tail);
    return (isOwn ? before : before.slice(0, -1)) + after;
  };
}
