// Cuts a text into topics. However it is cut, the sections' contents add up to the whole text.

import { clip, cutsIn, opening } from "../../../memory/text.ts";

const MAX_NAME_LENGTH = 200;
const SUMMARY_LENGTH = 200;
/** A text with no structure at all is cut into parts of about this many characters. */
const PART_LENGTH = 6000;

const FRONT_MATTER = /^---\n[\w-]+:[^]{0,10000}?\n---\n/;
/** A line that opens or closes a fence, a `#` heading, or a paragraph of one line that is underlined. */
const LANDMARK =
  /^ {0,3}(?:(?<fence>`{3,}(?=[^`\n]*$)|~{3,})(?<info>.*)|(?<hashes>#{1,6})[ \t]+(?<name>\S.*)|(?<![^\n]\n {0,3})(?<title>[^\s|>*+=-].{0,200})\n {0,3}(?<rule>={2,}|-{2,})[ \t]*)$/gm;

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

/** A markdown text's headings, but for what only looks like one in front matter or code. */
export function headingsIn(text: string): Heading[] {
  const start = FRONT_MATTER.exec(text)?.[0].length ?? 0;
  const headings: Heading[] = [];
  let openFence = "";
  for (const { index, groups } of text.slice(start).matchAll(LANDMARK)) {
    const { fence, info, hashes, name, title, rule } = groups!;
    if (openFence !== "") {
      if (fence?.startsWith(openFence) && info.trim() === "") openFence = "";
    } else if (fence) openFence = fence;
    else {
      const level = hashes?.length ?? (rule[0] === "=" ? 1 : 2);
      headings.push({
        offset: start + index,
        level,
        name: clip(name ?? title, MAX_NAME_LENGTH).trim().replace(/\s#+$/, ""),
      });
    }
  }
  return headings;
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
