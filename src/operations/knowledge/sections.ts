// Cuts a text into topics. However it is cut, the sections' contents add up to the whole text.

import type { MarkdownIt, Token } from "markdown-it";
import { clip, cutsIn, opening } from "../../memory/text.ts";
import { forEachPaced } from "../../support/pacing.ts";

const MAX_NAME_LENGTH = 200;
const SUMMARY_LENGTH = 200;
/** A text with no structure at all is cut into parts of about this many characters. */
const PART_LENGTH = 6000;
/** About a millisecond of parsing. */
const WINDOW = 32_768;

const FRONT_MATTER = /^---\n[\w-]+:[^]{0,10000}?\n---\n/;

let parser: MarkdownIt | undefined;

/** Where a topic starts. */
export interface Heading {
  offset: number;
  name: string;
  /** Only the order of levels counts: they need not start at 1, and may skip. */
  level: number;
}

export interface Section {
  name: string;
  depth: number;
  content: string;
  summary: string;
  labels: string[];
}

/** A markdown text's headings, but for what only looks like one in front matter, code, a list or a quotation. */
export async function headingsIn(text: string): Promise<Heading[]> {
  const headings: Heading[] = [];
  // Only blocks are parsed. What is in HTML stays markdown, as a `<details>` around some sections would hide them.
  parser ??= new (await import("markdown-it")).default().disable("inline");
  await forEachPaced(blocksIn(parser, text), ({ offset, token: { type, tag, markup }, content: name }) => {
    // A rule under a paragraph parts it from the next, and makes no heading of it.
    const isParagraph = markup[0] !== "#" && (name.includes("\n") || name.length > MAX_NAME_LENGTH);
    if (type !== "heading_open" || name === "" || isParagraph) return;
    headings.push({ offset, level: Number(tag[1]), name: clip(name, MAX_NAME_LENGTH).trim() });
  });
  return headings;
}

/** The outermost blocks. A long text is parsed a window at a time, each from the last block of the one before. */
function* blocksIn(markdown: MarkdownIt, text: string): Generator<{ offset: number; token: Token; content: string }> {
  let offset = FRONT_MATTER.exec(text)?.[0].length ?? 0;
  for (let length = WINDOW, isLast = false; !isLast;) {
    const start = offset;
    const end = text.indexOf("\n", start + length) + 1 || text.length;
    const tokens = markdown.parse(text.slice(start, end), {});
    const last = tokens.findLast(({ level, map }) => level === 0 && map);
    isLast = end === text.length;
    let line = 0;
    for (const [at, token] of tokens.entries()) {
      if (token.level > 0 || !token.map) continue;
      for (; line < token.map[0]; line++) offset = text.indexOf("\n", offset) + 1;
      if (isLast || token !== last) yield { offset, token, content: tokens[at + 1]?.content ?? "" };
    }
    // Only a fence can hide headings further on. Any other block that fills a window may be cut.
    if (offset === start && last?.type !== "fence") {
      if (!isLast && last) yield { offset, token: last, content: tokens[1]?.content ?? "" };
      offset = end;
    }
    length = offset === start ? 2 * length : WINDOW;
  }
}

/** Stands in for headings where there are none. */
export function partsOf(text: string, title: string): Heading[] {
  const cuts = cutsIn(text, PART_LENGTH);
  return cuts.map((offset, at) => ({ offset, level: 1, name: cuts.length > 1 ? `${title} (${at + 1})` : title }));
}

/** Text before the first heading is a topic of its own, named after the title. */
export function sectionsAt(text: string, headings: readonly Heading[], title: string): Section[] {
  const hasPreamble = /\S/.test(text.slice(0, headings[0]?.offset));
  const starts = hasPreamble ? [{ offset: 0, name: title, level: Infinity }, ...headings] : headings;
  const openLevels: number[] = [];
  return starts.map(({ offset, name, level }, at) => {
    while (openLevels.length > 0 && openLevels.at(-1)! >= level) openLevels.pop();
    const content = text.slice(at === 0 ? 0 : offset, starts[at + 1]?.offset);
    return { name, depth: openLevels.push(level), content, summary: gistOf(content) || name, labels: [] };
  });
}

/** The summary that needs no model: how the text opens, after its headings. */
export function gistOf(text: string): string {
  const start = clip(text, 20 * SUMMARY_LENGTH).replace(FRONT_MATTER, "");
  return opening(start.replace(/^ {0,3}#{1,6}[ \t].*$|^[-=|: ]{2,}$/gm, ""), SUMMARY_LENGTH);
}
