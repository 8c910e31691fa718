// A page's reading order. A strip of white that runs down past several lines is a gutter: between columns of text,
// which are read one after the other, or between those of a table, which is read across.

import {
  around,
  type Box,
  commonest,
  heightOf,
  holds,
  runsOf,
  shareOf,
  type Turn,
  turned,
  widthOf,
} from "./geometry.ts";
import type { Page } from "./pdfium.ts";
import {
  type Band,
  bandsOf,
  baselinesOf,
  isRightToLeft,
  linesOf,
  type Phrase,
  phrasesOf,
  withoutOverprints,
  withVerticalWriting,
} from "./phrases.ts";
import { Rules } from "./rules.ts";
import {
  Columns,
  cutsInDrawing,
  FIGURE,
  inGrid,
  rowsOf,
  ruledTable,
  type Span,
  type Table,
  tableOf,
  taggedTable,
} from "./tables.ts";

export interface Line extends Phrase {
  /** The edges of the text that it stands in. */
  column: Span;
}

export type Block = Line | Table;

export interface PageLayout {
  /** What stands apart in the top and bottom margins. It may be repeated on every page. */
  header: Line[];
  footer: Line[];
  body: Block[];
  /** Text that lies across the rest, and so has no place in its order. */
  stamps: string[];
}

type Item = Phrase | Table;

/** Some bands, and how they are read. */
interface Stretch {
  bands: Band<Item>[];
  blocks: Block[];
}

/** White space between `left` and `right`, from one band up to another. */
interface Gutter extends Span {
  from: number;
  to: number;
  /** The height of the text on each side. */
  leftHeight: number;
  rightHeight: number;
}

/** In font sizes. */
const [MIN_GUTTER, MIN_COLUMN] = [0.6, 9];
/** Text side by side that is shorter than this may be one row of a table. */
const MIN_COLUMN_LINES = 6;
/** The share of a page's height, at each end, in which running headers and footers stand. */
const MARGIN = 0.1;
const LIST_MARKER = /^(?:[^\p{L}\p{N}]|\(?(?:\d{1,3}|\p{L}|[ivx]+)[.)]|\[\w+\]|o|\d+(?:\.\d+)+\.)$/u;

export const isTable = (item: Item): item is Table => "rows" in item;
const isPhrase = (item: Item): item is Phrase => !isTable(item);
const itemsIn = <T extends Box>(bands: Band<T>[]): T[] => bands.flatMap(({ items }) => items);

export function layOut(page: Page): PageLayout {
  const { slanted = [], straight = [] } = Object.groupBy(
    withoutOverprints(page.glyphs),
    ({ isSlanted }) => isSlanted ? "slanted" : "straight",
  );
  const glyphs = withVerticalWriting(straight);
  const stamp = slanted.map(({ text, afterSpace }) => afterSpace ? ` ${text}` : text).join("").trim();
  const layout: PageLayout = { header: [], footer: [], body: [], stamps: stamp ? [stamp] : [] };
  const [main, ...others] = [...Map.groupBy(glyphs, ({ turn }) => turn)].sort(([, a], [, b]) => b.length - a.length)
    .map(([turn, glyphs]) => {
      const rules = Rules.of(page.rules.map((box) => turned(box, turn)));
      return { turn, rules, phrases: phrasesOf(glyphs, rules) };
    });
  if (!main) return layout;
  const size = sizeOf(main.phrases);
  const stamps = main.phrases.filter((big) =>
    big.size > 2.5 * size && main.phrases.some((other) => other.size <= size && holds(big, other))
  );
  layout.stamps.push(...stamps.map(({ text }) => text));
  main.phrases = main.phrases.filter((phrase) => !stamps.includes(phrase));
  for (const part of [main, ...others]) {
    // A heading set on its side belongs to its cell.
    const sideways = part !== main
      ? []
      : others.flatMap(({ turn, phrases }) =>
        phrases.map((phrase) => ({ phrase, box: turned(phrase, (main.turn - turn & 3) as Turn) }))
      );
    const { items, taken } = withMarkedTables(part.phrases, part.rules, sideways);
    for (const other of others) other.phrases = other.phrases.filter((phrase) => !taken.has(phrase));
    const bands = bandsOf(items);
    if (part === main) Object.assign(layout, takeMargins(bands, turned(page.box, part.turn)));
    layout.body = layout.body.concat(arrange(bands, part.rules));
  }
  return layout;
}

/** Puts each table that lines or tags mark out in the place of its phrases. */
function withMarkedTables(
  phrases: Phrase[],
  rules: Rules,
  sideways: { phrase: Phrase; box: Box }[],
): { items: Item[]; taken: Set<Phrase> } {
  const sources = new Map(sideways.map(({ phrase, box }) => [{ ...phrase, ...box, baseline: box.bottom }, phrase]));
  let loose = [...phrases, ...sources.keys()];
  const [tables, taken] = [[] as Table[], new Set<Phrase>()];
  const take = (inside: Phrase[], table: Table | null): void => {
    if (!table) return;
    tables.push(table);
    for (const phrase of inside) taken.add(phrase).add(sources.get(phrase) ?? phrase);
    loose = loose.filter((phrase) => !taken.has(phrase));
  };
  for (const grid of rules.grids()) {
    const inside = inGrid(grid, loose);
    take(inside, ruledTable(grid, inside));
  }
  for (const [table, inside] of Map.groupBy(loose, ({ cell }) => cell?.table)) {
    if (table) take(inside, taggedTable(inside));
  }
  return { items: [...loose.filter((phrase) => !sources.has(phrase)), ...tables], taken };
}

/** Takes the header and footer out of `bands`. */
function takeMargins(bands: Band<Item>[], page: Box): Pick<PageLayout, "header" | "footer"> {
  const margin = MARGIN * heightOf(page);
  const countApart = (edge: Band<Item>[], isInMargin: (band: Box) => boolean): number =>
    edge.slice(0, 2).findLastIndex((band, at) => {
      const next = edge[at + 1];
      const gap = next ? Math.max(next.top - band.bottom, band.top - next.bottom) : Infinity;
      const scale = next ? sizeOf(band.items) / sizeOf(next.items) : 1;
      return isInMargin(band) &&
        gap > (scale < 0.9 ? 0.3 : band.items.length > 1 || scale > 1.25 ? 2.5 : 1.2) * heightOf(band) &&
        itemsIn(edge.slice(0, at + 1)).every(isPhrase) &&
        band.items.length <= 3;
    }) + 1;
  const header = bands.splice(0, countApart(bands, ({ bottom }) => bottom < page.top + margin));
  const footer = bands.splice(
    bands.length - countApart(bands.toReversed(), ({ top }) => top > page.bottom - 1.5 * margin),
  );
  return { header: flow(header) as Line[], footer: flow(footer) as Line[] };
}

function arrange(bands: Band<Item>[], rules: Rules): Block[] {
  const claims = new Map<Band<Item>, Stretch>();
  const tried = new Set<string>();
  for (const { from, to } of guttersIn(bands)) {
    if (tried.has(`${from} ${to}`) || claims.has(bands[from]) || claims.has(bands[to - 1])) continue;
    tried.add(`${from} ${to}`);
    const run = bands.slice(from, to);
    const stretch = run.some((band) => claims.has(band)) ? null : asColumns(run, rules) ?? asTable(run, rules);
    for (const band of stretch?.bands ?? []) claims.set(band, stretch!);
  }
  if (claims.size === 0) return flow(bands);
  // What is left may hold gutters that a longer one overlapped.
  return runsOf(bands, (band, above) => claims.get(band) !== claims.get(above))
    .flatMap((run) => claims.get(run[0])?.blocks ?? arrange(run, rules));
}

/** Text with no gutter in it, line by line. */
function flow(bands: Band<Item>[]): Block[] {
  const items = itemsIn(bands);
  const phrases = items.filter(isPhrase);
  const { left, right } = around(phrases);
  const column = { left, right };
  return [...linesOf(phrases).map((line) => ({ ...line, column })), ...items.filter(isTable)]
    .sort((a, b) => a.top - b.top);
}

function sizeOf(items: Item[]): number {
  return commonest(items.filter(isPhrase), ({ size }) => size, ({ text }) => text.length) ?? 10;
}

/** The white between items that run from left to right, and beyond them. */
function gapsIn(items: Span[], minWidth: number): Span[] {
  const gaps: Span[] = [];
  let left = -Infinity;
  for (const item of [...items, { left: Infinity, right: Infinity }]) {
    if (item.left - left >= minWidth) gaps.push({ left, right: item.left });
    left = Math.max(left, item.right);
  }
  return gaps;
}

/** Follows every gap down the page, as it narrows and forks. Those with most text on both sides come first. */
function guttersIn(bands: Band<Item>[]): Gutter[] {
  const size = sizeOf(itemsIn(bands));
  const closed: Gutter[] = [];
  let open: Gutter[] = [];
  for (const [at, band] of bands.entries()) {
    const gaps = gapsIn(band.items, MIN_GUTTER * size);
    const next = new Map<string, Gutter>();
    const fresh = { left: -Infinity, right: Infinity, from: at, to: at, leftHeight: 0, rightHeight: 0 };
    for (const gutter of [...open, fresh]) {
      let goesOn = false;
      for (const gap of gaps) {
        const [left, right] = [Math.max(gap.left, gutter.left), Math.min(gap.right, gutter.right)];
        if (right - left < MIN_GUTTER * size) continue;
        goesOn = true;
        next.getOrInsert(`${left} ${right}`, {
          left,
          right,
          from: gutter.from,
          to: at + 1,
          leftHeight: gutter.leftHeight + (gap.left > -Infinity ? heightOf(band) : 0),
          rightHeight: gutter.rightHeight + (gap.right < Infinity ? heightOf(band) : 0),
        });
      }
      if (!goesOn || !gaps.some((gap) => gap.left <= gutter.left + size && gap.right >= gutter.right - size)) {
        closed.push(gutter);
      }
    }
    open = [...next.values()];
  }
  const support = ({ leftHeight, rightHeight }: Gutter): number => Math.min(leftHeight, rightHeight);
  return [...closed, ...open].filter((gutter) => support(gutter) > 0.8 * size && gutter.to - gutter.from > 1)
    .sort((a, b) => support(b) - support(a) || a.from - b.from || b.to - a.to);
}

/** The items between each two gutters that run through all the bands. Bullets stay with what they mark. */
function stripsOf(bands: Band<Item>[]): Item[][] {
  const items = itemsIn(bands).sort((a, b) => a.left - b.left);
  const edges = new Set(gapsIn(items, MIN_GUTTER * sizeOf(items)).map(({ right }) => right));
  const strips = runsOf(items, (item, last) => item.left !== last.left && edges.has(item.left));
  return runsOf(strips, (_, last) => !last.every((item) => isPhrase(item) && LIST_MARKER.test(item.text)))
    .map((run) => run.flat());
}

/** The tallest stretch of the bands that a gutter parts into columns of text, if there is one. */
function asColumns(bands: Band<Item>[], rules: Rules): Stretch | null {
  const strips = stripsOf(bands);
  const isBackwards = isRightToLeft(itemsIn(bands).filter(isPhrase));
  const cuts = cutsInDrawing(bands);
  for (let at = 1; at < strips.length; at++) {
    const edge = around(strips[at]).left;
    const isFirst = (item: Item): boolean => item.left < edge !== isBackwards;
    const sidesOf = (part: Band<Item>[]): Item[][] =>
      [true, false].map((side) => itemsIn(part).filter((item) => isFirst(item) === side));
    const depthOf = (part: Band<Item>[]): number => Math.min(...sidesOf(part).map(lineCount));
    // A table is drawn across, so it goes over the gutter and back for each row.
    const returnsIn = (part: Band<Item>[]): number =>
      runsOf(itemsIn(part).sort((a, b) => a.order - b.order), (a, b) => isFirst(a) !== isFirst(b)).length / 2 - 1;
    const isDrawnDown = (part: Band<Item>[]): boolean => {
      if (returnsIn(part) > depthOf(part) / 8) return false;
      const items = new Set(itemsIn(part));
      const own = strips.map((strip) => strip.filter((item) => items.has(item)));
      return !isAligned(own.slice(0, at), own.slice(at));
    };
    const read = (part: Band<Item>[]): Stretch => ({
      bands: part,
      blocks: sidesOf(part).flatMap((side) => arrange(bandsOf(side), rules)),
    });

    // What was drawn before or after the columns only happens to leave their gutter free.
    const sections = runsOf(bands, (band) => cuts.has(band));
    const tallest = runsOf(sections, (section) => itemsIn(section).some(isFirst)).map((run) => run.flat())
      .map((part) => ({ part, depth: depthOf(part) })).reduce((a, b) => b.depth > a.depth ? b : a);
    const standsAlone = tallest.depth >= MIN_COLUMN_LINES && strips.every(isWide) && isDrawnDown(tallest.part);
    if (tallest.depth > 0 && (standsAlone || isDrawnDown(bands))) return read(tallest.part);
    const neighbours = [strips[at - 1], strips[at]];
    const isDrawnByLine = returnsIn(bands) + 1 > 0.7 * depthOf(bands) && neighbours.every(isProse) &&
      strips.every(isWide);
    if (isDrawnByLine || neighbours.flat().some(isTable)) return read(bands);
  }
  return null;
}

function isWide(strip: Item[]): boolean {
  return widthOf(around(strip)) >= MIN_COLUMN * sizeOf(strip);
}

function lineCount(items: Item[]): number {
  return items.filter(isTable).reduce((sum, { rows }) => sum + rows.length, baselinesOf(items.filter(isPhrase)).length);
}

/** Whether the strips on the two sides of a gutter are labels and values, or a table, however they were drawn. */
function isAligned(before: Item[][], after: Item[][]): boolean {
  const sides = [before, after].map((strips) => strips.flat());
  if (sides.flat().some(isTable)) return false;
  const [one, other] = sides.map(lineCount);
  if (Math.min(one, other) < Math.max(one, other) / 8) return false;
  if (one + other - lineCount(sides.flat()) < 0.8 * Math.min(one, other)) return false;
  const isTerse = (strip: Item[]): boolean =>
    !isWide(strip) || shareOf(strip as Phrase[], ({ text }) => FIGURE.test(text) || text.endsWith(":")) > 0.5;
  const neighbours = [before.at(-1)!, after[0]];
  return before.every(isTerse) || after.every(isTerse) || neighbours.some(isTerse) && !neighbours.some(isProse);
}

/** Whether lines fill their column and run on from one to the next. */
function isProse(strip: Item[]): boolean {
  const lines = linesOf(strip.filter(isPhrase));
  const width = widthOf(around(lines));
  const runsOn = (line: Phrase, at: number): boolean =>
    widthOf(line) > 0.6 * width && /^[\p{Ll}\p{Lo}]/u.test(lines[at + 1]?.text ?? "");
  return lines.length >= 3 && shareOf(lines, runsOn) > 0.3;
}

/** Whether the gaps are only the spaces of a few justified lines, which happen to meet. */
function isRiver(bands: Band<Item>[]): boolean {
  const { left, right } = around(bands);
  return bands.length <= 4 && shareOf(bands, (band) => band.left - left < 15 && right - band.right < 1) > 0.6 &&
    shareOf(itemsIn(bands), (item) => isPhrase(item) && /^\p{Ll}/u.test(item.text)) >= 0.6;
}

/** Null unless the bands hold a table. The headings and paragraphs among them are kept out of it. */
function asTable(bands: Band<Item>[], rules: Rules): Stretch | null {
  if (stripsOf(bands).length < 2 || isRiver(bands)) return null;
  const phrases = itemsIn(bands).filter(isPhrase);
  const columns = new Columns(phrases);
  if (columns.spans.length < 2) return null;
  const size = sizeOf(phrases);
  const isAcross = ({ items }: Band<Item>): boolean => items.length > 1;
  const [first, last] = [bands.findIndex(isAcross), bands.findLastIndex(isAcross)];
  const isOutside = (band: Band<Item>, at: number): boolean => {
    if (band.items.some(isTable)) return true;
    if (isAcross(band)) return false;
    const [phrase] = band.items as Phrase[];
    const isAtLeft = phrase.left < columns.spans[0].right;
    const gap = at < first ? bands[at + 1].top - band.bottom : band.top - bands[at - 1].bottom;
    if (at < first || at > last) return gap > 0.7 * size || isAtLeft && (at < first || !/^\p{Ll}/u.test(phrase.text));
    return phrase.size > 1.15 * size || isAtLeft && columns.under(phrase).length > 1 && gap > 0.7 * size;
  };
  const gaps = bands.slice(1).map((band, at) => band.top - bands[at].bottom).sort((a, b) => a - b);
  const widestGap = Math.max(2.5 * size, 2 * gaps[Math.floor(0.75 * (gaps.length - 1))]);
  const outside = new Set(bands.filter(isOutside));
  const parts = runsOf(
    bands,
    (band, above) => outside.has(band) !== outside.has(above) || band.top - above.bottom > widestGap,
  );
  if (parts.length > 1) {
    const blocks = parts.flatMap((part) => outside.has(part[0]) ? flow(part) : arrange(part, rules));
    return blocks.some(isTable) ? { bands, blocks } : null;
  }
  const table = outside.size === 0 && tableOf(rowsOf(bands as Band[], columns, rules), columns);
  return table ? { bands, blocks: [table] } : null;
}
