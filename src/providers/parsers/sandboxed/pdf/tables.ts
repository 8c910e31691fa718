// Sorts a table's phrases into columns and rows, by its lines where it has them and by alignment where it has not.

import { around, type Box, centreOf, commonest, holds, middleOf, runsOf, shareOf, widthOf } from "./geometry.ts";
import { type Band, bandsOf, baselinesOf, linesOf, type Phrase } from "./phrases.ts";
import type { Rules } from "./rules.ts";

export interface Table extends Box {
  /** Each cell is its lines. */
  rows: string[][][];
  columns: Span[];
  order: number;
}

export interface Span extends Pick<Box, "left" | "right"> {
  /** Lines mark it out. */
  isRuled?: boolean;
}

/** A figure, which unlike words never continues the line above. */
export const FIGURE = /^[^\p{L}\d]{0,3}\d[^\p{L}]*$/u;
/** A box with more lines than this and hardly a row frames a page's columns. */
const MAX_LINES_IN_FRAME = 25;

/** Where each phrase of a table belongs. */
export class Columns {
  readonly spans: Span[] = [];
  readonly #indexes = new Map<Phrase, number>();

  /** `spanOf` gives the width of a phrase's cell, as far as it is known. */
  constructor(phrases: Phrase[], spanOf: (phrase: Phrase) => Span = (phrase) => phrase) {
    const lines = baselinesOf(phrases);
    const spans = phrases.map(spanOf);
    // Narrow cells mark the columns out, so that one which reaches over several does not join them.
    const marking = lines.filter((line) => line.length > 1 || spanOf(line[0]) !== line[0]).flat().map(spanOf);
    for (const { left, right, isRuled } of marking.sort((a, b) => widthOf(a) - widthOf(b))) {
      const [met, another] = this.under({ left, right });
      if (!met) this.spans.push({ left, right, isRuled });
      else if (!another) Object.assign(met, { left: Math.min(met.left, left), right: Math.max(met.right, right) });
    }
    this.spans.sort((a, b) => a.left - b.left);
    const indexOf = (phrase: Phrase): number => {
      const { left } = spanOf(phrase);
      return this.spans.findIndex(({ right }, at) => right > left || at === this.spans.length - 1);
    };
    const linesUsing = this.spans.map(() => new Set<number>());
    for (const [at, line] of lines.entries()) for (const phrase of line) linesUsing[indexOf(phrase)]?.add(at);

    // A heading at the left of its column and figures at the right need not overlap.
    const hasHeadings = !lines[0]?.some(({ text }) => FIGURE.test(text));
    for (let at = 1; at < this.spans.length; at++) {
      const [[one, other], [used, usedByOther]] = [this.spans.slice(at - 1), linesUsing.slice(at - 1)];
      if (one.isRuled || other.isRuled || !used.isDisjointFrom(usedByOther)) continue;
      const isBridged = other.left - one.right < phrases[0].size ||
        spans.some(({ left, right }) => left < one.right && right > other.left);
      if (isBridged || hasHeadings && [used, usedByOther].some((set) => set.size === 1 && set.has(0))) {
        this.spans.splice(at - 1, 2, { left: one.left, right: other.right });
        linesUsing.splice(--at, 2, used.union(usedByOther));
      }
    }
    for (const phrase of phrases) this.#indexes.set(phrase, indexOf(phrase));
  }

  under({ left, right }: Span): Span[] {
    return this.spans.filter((span) => span.left < right && left < span.right);
  }

  indexOf(phrase: Phrase): number {
    return this.#indexes.get(phrase)!;
  }

  cellsOf(phrases: Phrase[]): Phrase[][] {
    const cells = this.spans.map((): Phrase[] => []);
    for (const phrase of phrases) cells[this.indexOf(phrase)].push(phrase);
    return cells;
  }
}

/** The table that a grid of lines makes of the phrases in it, if it makes one. */
export function ruledTable(grid: Rules, phrases: Phrase[]): Table | null {
  const { box } = grid;
  const cells = new Map(phrases.map((phrase) => [phrase, grid.cellOf(phrase)]));
  const byColumn = Map.groupBy(phrases, (phrase) => `${cells.get(phrase)!.left} ${cells.get(phrase)!.right}`);
  if (byColumn.size < 2) return null;
  const spans = new Map<Phrase, Span>();
  for (const column of byColumn.values()) {
    const { left, right } = cells.get(column[0])!;
    const ruled = { left: Math.max(left, box.left) + 1, right: Math.min(right, box.right) - 1, isRuled: true };
    // Some tables have lines between groups of columns only.
    const lines = baselinesOf(column);
    const isGroup = lines.filter((line) => line.filter(({ text }) => FIGURE.test(text)).length > 1).length >=
      Math.max(2, lines.length / 3);
    for (const phrase of column) spans.set(phrase, isGroup ? phrase : ruled);
  }
  const columns = new Columns(phrases, (phrase) => spans.get(phrase)!);
  const topOf = (phrase: Phrase): number => Math.max(cells.get(phrase)!.top, box.top);
  // A row ends where the first of its cells does: the others may reach down over several rows.
  const ruledRows = runsOf(
    phrases.toSorted((a, b) => topOf(a) - topOf(b)),
    (phrase, _, row) => row.some((above) => cells.get(above)!.bottom <= topOf(phrase) + 1),
  );
  if (columns.spans.length < 2) return null;
  const rows = ruledRows.flatMap((row) => {
    const records = rowsOf(bandsOf(row), columns);
    const isRecord = (record: Phrase[]): boolean =>
      columns.cellsOf(record)[0].length > 0 && record.length > 1 &&
      (ruledRows.length <= 2 || record.some(({ text }) => FIGURE.test(text)));
    return records.length > 1 && shareOf(records, isRecord) > 0.6 ? records : [row];
  });
  return isFrame(ruledRows) ? null : tableOf(rows, columns);
}

/** The table that the file's tags make of some phrases. Tags leave empty cells out, so places decide the columns. */
export function taggedTable(phrases: Phrase[]): Table | null {
  const cells = new Map([...Map.groupBy(phrases, ({ cell }) => cell)].map(([cell, held]) => [cell, around(held)]));
  const rows = [...Map.groupBy(phrases, ({ cell }) => cell!.row).values()].sort((a, b) =>
    around(a).top - around(b).top
  );
  const columns = new Columns(phrases, ({ cell }) => cells.get(cell)!);
  return columns.spans.length < 2 || isFrame(rows) ? null : tableOf(rows, columns);
}

function isFrame(rows: Phrase[][]): boolean {
  return rows.length <= 3 &&
    rows.some((row) =>
      baselinesOf(row).length > MAX_LINES_IN_FRAME && shareOf(row, ({ text }) => text.length > 25) > 0.6
    );
}

/** The grid's phrases, but for a title within its frame. */
export function inGrid(grid: Rules, phrases: Phrase[]): Phrase[] {
  const { box } = grid;
  const inside = phrases.filter((phrase) => holds(box, phrase));
  const usual = commonest(inside, ({ size }) => size);
  const lines = baselinesOf(inside);
  return lines.slice(lines.findIndex((line) => line.length > 1 || line[0].size < 1.25 * usual)).flat();
}

/** Null unless two rows have two cells. */
export function tableOf(rows: Phrase[][], columns: Columns): Table | null {
  const cells = rows.map((row) => columns.cellsOf(row).map((cell) => linesOf(cell).map(({ text }) => text)));
  if (cells.filter((row) => row.filter((cell) => cell.length > 0).length > 1).length < 2) return null;
  return { ...around(rows.flat()), rows: cells, columns: columns.spans, order: rows[0][0].order };
}

/**
 * Most programs draw a table cell by cell, so the order of drawing shows which lines share a row. Figures, rules and
 * empty cells settle the rest.
 */
export function rowsOf(bands: Band[], columns: Columns, rules?: Rules): Phrase[][] {
  const cuts = cutsInDrawing(bands);
  const drawn = bands.flatMap(({ items }) => items).sort((a, b) => a.order - b.order);
  const opensRow = ({ items }: Band): boolean =>
    items.length > 1 && columns.indexOf(items[0]) === 0 && !/^\p{Ll}/u.test(items[0].text);
  // Some draw it column by column, which shows nothing.
  const hasOrder = drawn.some((phrase, at) => at > 0 && columns.indexOf(phrase) < columns.indexOf(drawn[at - 1])) ||
    !bands.slice(1).some(opensRow);
  const hasFigure = (cell: Phrase[]): boolean => cell.length > 0 && cell.every(({ text }) => FIGURE.test(text));
  const clashes = (one: Phrase[], other: Phrase[]): boolean => {
    const others = columns.cellsOf(other);
    return columns.cellsOf(one).some((cell, at) => hasFigure(cell) && hasFigure(others[at]));
  };
  const isRuledOff = (above: Band, below: Band): boolean =>
    rules?.divide(above.bottom + 0.15 * above.items[0].size, middleOf(below), centreOf(below.items[0])) ?? false;
  const phrasesIn = (run: Band[]): Phrase[] => run.flatMap(({ items }) => items);

  const groups = runsOf(
    bands,
    (band, above, run) => !hasOrder || cuts.has(band) || isRuledOff(above, band) || clashes(phrasesIn(run), band.items),
  );
  return runsOf(groups, (group, last, run) => {
    const [above, below] = [last.at(-1)!, group[0]];
    if (isRuledOff(above, below) || below.top - above.bottom > 0.7 * below.items[0].size) return true;
    const [row, next] = [columns.cellsOf(phrasesIn(run.flat())), columns.cellsOf(phrasesIn(group))];
    const wraps = next.every((cell, at) =>
      cell.length === 0 || row[at].length > 0 && !hasFigure(cell) && !hasFigure(row[at])
    );
    const isPartial = next.some((cell, at) => cell.length === 0 && row[at].length > 0);
    return !(wraps && isPartial &&
      (next[0].length === 0 || /^[\p{Ll}(]/u.test(next[0][0].text) && /^\P{Ll}/u.test(row[0][0].text)));
  }).map((run) => phrasesIn(run.flat()));
}

/** The bands before which everything above was drawn, and nothing below. */
export function cutsInDrawing<Item extends Box & { order: number }>(bands: Band<Item>[]): Set<Band<Item>> {
  const firstFrom = bands.map(() => Infinity);
  for (let at = bands.length - 1; at >= 0; at--) {
    firstFrom[at] = bands[at].items.reduce((first, { order }) => Math.min(first, order), firstFrom[at + 1] ?? Infinity);
  }
  let last = -1;
  return new Set(bands.filter((band, at) => {
    const isCut = at > 0 && last < firstFrom[at];
    last = band.items.reduce((latest, { order }) => Math.max(latest, order), last);
    return isCut;
  }));
}
