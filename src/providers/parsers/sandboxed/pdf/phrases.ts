// From glyphs to phrases: runs of words on one baseline that no cell's or column's edge parts.

import { marked } from "../markdown.ts";
import { around, type Box, centreOf, commonest, extend, runsOf, shareOf, turned, widthOf } from "./geometry.ts";
import type { Glyph, TaggedCell } from "./pdfium.ts";
import type { Rules } from "./rules.ts";

export interface Phrase extends Box {
  text: string;
  size: number;
  baseline: number;
  bold: boolean;
  /** Its place in the order of drawing. */
  order: number;
  cell?: TaggedCell;
}

interface Word extends Phrase {
  afterSpace: boolean;
}

/** How far letters reach above and below the baseline. This and the distances below are in font sizes. */
const [ASCENT, DESCENT] = [0.7, 0.15];
const MIN_SPACE = 0.12;
/** A gap up to this is always a space; a justified line may stretch all of its spaces to the second. */
const [MAX_SPACE, MAX_STRETCHED_SPACE] = [0.65, 3];

export const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\u3000-\u30ff\uff00-\uffef]/u;
const RIGHT_TO_LEFT = /[\p{sc=Hebrew}\p{sc=Arabic}]/u;
const DOT_LEADER = /(?: ?\.){6,} ?/g;
/** Accents that TeX draws as glyphs of their own, and the marks that they stand for. */
const ACCENTS = new Map([..."´`ˆ¨˜¯˘˙˚ˇ¸˝"].map((accent, at) => [
  accent,
  "\u0301\u0300\u0302\u0308\u0303\u0304\u0306\u0307\u030a\u030c\u0327\u030b"[at],
]));

/** Bold and shadows are sometimes made by printing a glyph again, a hair away. */
export function withoutOverprints(glyphs: Glyph[]): Glyph[] {
  const CELL = 4;
  const kept = new Map<number, Glyph[]>();
  return glyphs.filter((glyph) => {
    const { x, y, text, size } = glyph;
    const reach = Math.min(CELL, 0.15 * size, 0.6 * widthOf(turned(glyph, glyph.turn)));
    const keyOf = (column: number, row: number): number => (column * 4096 + row) * 256 + text.charCodeAt(0) % 256 | 0;
    const isSame = (other: Glyph): boolean =>
      other.text === text && Math.abs(other.x - x) <= reach && Math.abs(other.y - y) <= reach;
    for (let column = Math.floor((x - reach) / CELL); column * CELL <= x + reach; column++) {
      for (let row = Math.floor((y - reach) / CELL); row * CELL <= y + reach; row++) {
        if (kept.get(keyOf(column, row))?.some(isSame)) return false;
      }
    }
    kept.getOrInsert(keyOf(Math.floor(x / CELL), Math.floor(y / CELL)), []).push(glyph);
    return true;
  });
}

/** Chinese and Japanese set in columns are read like a page on its side, though each glyph stands upright. */
export function withVerticalWriting(glyphs: Glyph[]): Glyph[] {
  const ideographs = glyphs.filter(({ text }) => text >= "\u3000" && UNSPACED.test(text));
  const stacked = shareOf(ideographs, ({ x, y, size }, at) => {
    const next = ideographs[at + 1];
    return next && Math.abs(next.x - x) < 0.2 * size && next.y - y > 0.8 * size && next.y - y < 1.15 * size;
  });
  if (stacked < 0.5 || ideographs.length < glyphs.length / 2) return glyphs;
  return glyphs.map((glyph) => {
    const [x, top] = [centreOf(glyph) - 0.3 * glyph.size, (glyph.top + glyph.bottom - glyph.size) / 2];
    return glyph.turn === 0 ? { ...glyph, x, top, bottom: top + glyph.size, turn: 1, afterSpace: false } : glyph;
  });
}

/** A capital that opens a paragraph may be several lines tall. It belongs to the first of them. */
function withDropCaps(phrases: Phrase[]): Phrase[] {
  return phrases.filter((cap) => {
    const first = /^\p{Lu}$/u.test(cap.text) &&
      phrases.find(({ size, left, baseline }) =>
        cap.size > 1.8 * size && Math.abs(left - cap.right) < size && baseline > cap.top &&
        baseline < cap.baseline + size
      );
    if (first) Object.assign(first, { text: cap.text + first.text, left: cap.left });
    return !first;
  });
}

/** The glyphs are all read in one direction. The phrases, like `rules`, are turned upright. */
export function phrasesOf(glyphs: Glyph[], rules: Rules): Phrase[] {
  const lines = runsOf(wordsOf(glyphs, rules), (word, last) => {
    const size = Math.max(word.size, last.size);
    return word.cell !== last.cell || size > 2.2 * Math.min(word.size, last.size) ||
      Math.abs(word.baseline - last.baseline) >
        (word.size === last.size ? 0.3 * size : Math.min(word.size, last.size)) ||
      gapBetween(last, word) > MAX_STRETCHED_SPACE * size && !isRightToLeft([last, word]) ||
      word.right < last.left && !RIGHT_TO_LEFT.test(last.text + word.text);
  });
  const phrases = lines.flatMap((words) => {
    if (words.some(({ text }) => RIGHT_TO_LEFT.test(text))) words.sort((a, b) => a.left - b.left);
    const gaps = words.map((word, at) => at > 0 ? gapBetween(words[at - 1], word) / word.size : NaN);
    const stretched = stretchedSpace(words, gaps);
    let at = 0;
    return runsOf(words, (word, last) => {
      const gap = gaps[++at];
      const isSpace = gap * word.size <= MAX_SPACE * Math.max(word.size, last.size) || Math.abs(gap - stretched) < 0.05;
      return !isSpace || gap > MIN_SPACE && rules.part(last, word);
    }).map((run) => phraseOf(run, rules));
  });
  return withDropCaps(phrases);
}

/** The width to which a justified line has stretched its spaces. Words of unlike widths in a table never share one. */
function stretchedSpace(words: Word[], gaps: number[]): number {
  const usual = commonest(gaps.slice(1), (gap) => Math.round(gap * 20) / 20);
  const isProse = shareOf(words, ({ text }) => /^\p{Ll}/u.test(text)) >= 0.5;
  return isProse && gaps.filter((gap) => Math.abs(gap - usual) < 0.05).length >= Math.max(2, gaps.length / 2)
    ? usual
    : NaN;
}

function gapBetween(one: Box, other: Box): number {
  return Math.max(other.left - one.right, one.left - other.right);
}

function wordsOf(glyphs: Glyph[], rules: Rules): Word[] {
  const words: Word[] = [];
  let word: Word | undefined;
  let previous: Box | undefined;
  for (const glyph of glyphs) {
    const { size, turn, bold, cell, x, y } = glyph;
    const box = turned(glyph, turn);
    const baseline = [y, -x, -y, x][turn];
    const gap = word ? gapBetween(word, box) : 0;
    const accented = word && gap < -0.1 * size && withAccent(word.text, glyph.text, box, previous!);
    if (
      word && (accented ||
        !glyph.afterSpace && cell === word.cell && Math.abs(size - word.size) < 0.1 * size &&
          Math.abs(baseline - word.baseline) < 0.15 * size &&
          gap < MAX_SPACE * size && !(gap > MIN_SPACE * size && rules.part(word, box)))
    ) {
      word.text = accented || word.text + glyph.text;
      word.left = Math.min(word.left, box.left);
      word.right = Math.max(word.right, box.right);
    } else {
      const { text, afterSpace } = glyph;
      const [{ left, right }, top, bottom] = [box, baseline - ASCENT * size, baseline + DESCENT * size];
      words.push(
        word = { text, left, right, top, bottom, size, baseline, bold, cell, afterSpace, order: words.length },
      );
    }
    previous = box;
  }
  return words;
}

/** The word with one more glyph, if that glyph and the last are a letter and the accent over it. */
function withAccent(word: string, text: string, box: Box, previous: Box): string | undefined {
  if (Math.abs(centreOf(box) - centreOf(previous)) > widthOf(box) / 2) return;
  const [letter, accent] = ACCENTS.has(text) ? [word.at(-1)!, text] : [text, word.at(-1)!];
  if (ACCENTS.has(accent)) return word.slice(0, -1) + (letter.replace("ı", "i") + ACCENTS.get(accent)).normalize();
}

function phraseOf(words: Word[], rules: Rules): Phrase {
  const size = commonest(words, (word) => word.size, ({ text, size }) => text.length * size ** 4);
  const { baseline } = words.find((word) => word.size === size)!;
  const isSmall = (word: Word): boolean => word.size < 0.9 * size;
  const pieces = inReadingOrder(words).map((word, at, ordered) => {
    const gap = at > 0 ? gapBetween(ordered[at - 1], word) / size : -1;
    return {
      text: (gap > (word.afterSpace ? MIN_SPACE / 2 : 2 * MIN_SPACE) ? " " : "") + word.text,
      strikethrough: rules.strike(word),
      superscript: isSmall(word) && baseline - word.baseline > 0.2 * size,
      subscript: isSmall(word) && word.baseline - baseline > 0.1 * size,
    };
  });
  const text = runsOf(
    pieces,
    (a, b) => a.strikethrough !== b.strikethrough || a.superscript !== b.superscript || a.subscript !== b.subscript,
  )
    .reduce((before, run) => before + marked(run.map(({ text }) => text).join(""), run[0], before), "");
  return {
    ...around(words),
    top: baseline - ASCENT * size,
    bottom: baseline + DESCENT * size,
    // Ligatures and Arabic's joined shapes become the letters that people search for.
    text: text.replace(/[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fdf]+/g, (shapes) => shapes.normalize("NFKC"))
      .replace(DOT_LEADER, " … "),
    size,
    baseline,
    bold: words.every(({ bold }) => bold),
    order: words[0].order,
    cell: words[0].cell,
  };
}

export function isRightToLeft(parts: Phrase[]): boolean {
  return shareOf(parts, ({ text }) => RIGHT_TO_LEFT.test(text)) >= 0.5;
}

/** `parts` run from left to right. Hebrew and Arabic are read the other way, but not the Latin words among them. */
function inReadingOrder<Part extends Phrase>(parts: Part[]): Part[] {
  if (!parts.some(({ text }) => RIGHT_TO_LEFT.test(text))) return parts;
  const isMostly = isRightToLeft(parts);
  const goesLeft = ({ text }: Part): boolean => isMostly ? !/[a-z]/i.test(text) : RIGHT_TO_LEFT.test(text);
  const runs = runsOf(parts, (part, last) => goesLeft(part) !== goesLeft(last))
    .map((run) => goesLeft(run[0]) ? run.reverse() : run);
  return (isMostly ? runs.reverse() : runs).flat();
}

/** Items whose heights overlap, from left to right: a line, or several where columns do not line up. */
export interface Band<Item extends Box = Phrase> extends Box {
  items: Item[];
}

export function bandsOf<Item extends Box>(items: readonly Item[]): Band<Item>[] {
  const bands: Band<Item>[] = [];
  for (const item of items.toSorted((a, b) => a.top - b.top)) {
    const band = bands.at(-1);
    if (band && item.top < band.bottom) {
      band.items.push(item);
      extend(band, item);
    } else bands.push({ ...around([item]), items: [item] });
  }
  for (const { items } of bands) items.sort((a, b) => a.left - b.left);
  return bands;
}

/** The phrases of each baseline, from left to right. */
export function baselinesOf(phrases: readonly Phrase[]): Phrase[][] {
  return runsOf(
    phrases.toSorted((a, b) => a.baseline - b.baseline),
    (phrase, _, [first]) => phrase.baseline - first.baseline > 0.5 * Math.min(phrase.size, first.size),
  ).map((line) => line.sort((a, b) => a.left - b.left));
}

/** One phrase for each baseline. */
export function linesOf(phrases: readonly Phrase[]): Phrase[] {
  return baselinesOf(phrases).map((parts) => ({
    ...parts.reduce((a, b) => b.text.length > a.text.length ? b : a),
    ...around(parts),
    bold: parts.every(({ bold }) => bold),
    text: inReadingOrder(parts)
      .map((part, at, all) => (at > 0 && gapBetween(all[at - 1], part) > MIN_SPACE * part.size ? " " : "") + part.text)
      .join(""),
  }));
}
