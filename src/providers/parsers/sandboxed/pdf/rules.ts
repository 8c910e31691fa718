// The lines drawn on a page: the edges of cells, and strokes through words.

import { around, type Box, centreOf, heightOf, middleOf, runsOf, widthOf } from "./geometry.ts";

/** Lines this near each other, in points, are one line or meet. */
const TOLERANCE = 2.5;
/** More than this is a drawing. Telling which of them meet takes the square of their number. */
const MAX_RULES = 2000;

/** A line at `at` on one axis that runs between `from` and `to` on the other. */
interface Rule {
  at: number;
  from: number;
  to: number;
}

export class Rules {
  /** From top to bottom, and from left to right. */
  private constructor(readonly level: Rule[], readonly upright: Rule[]) {}

  static of(boxes: Box[]): Rules {
    const { level = [], upright = [] } = Object.groupBy(
      boxes,
      (box) => widthOf(box) > heightOf(box) ? "level" : "upright",
    );
    const rules = new Rules(
      joined(level.map((box) => ({ at: middleOf(box), from: box.left, to: box.right }))),
      joined(upright.map((box) => ({ at: centreOf(box), from: box.top, to: box.bottom }))),
    );
    return rules.level.length + rules.upright.length > MAX_RULES ? new Rules([], []) : rules;
  }

  get box(): Box {
    return around([
      ...this.level.map(({ at, from, to }) => ({ left: from, right: to, top: at, bottom: at })),
      ...this.upright.map(({ at, from, to }) => ({ left: at, right: at, top: from, bottom: to })),
    ]);
  }

  /** Whether a line stands between two neighbours. */
  part(one: Box, other: Box): boolean {
    const [from, to] = [Math.min(one.right, other.right), Math.max(one.left, other.left)];
    return crosses(this.upright, from - 0.5, to + 0.5, middleOf(one));
  }

  /** Whether a line runs between two heights, at `x`. */
  divide(top: number, bottom: number, x: number): boolean {
    return crosses(this.level, top, bottom, x);
  }

  /** Whether a line runs through the word. One that ends on an upright is part of a table or a chart. */
  strike(word: Box): boolean {
    const [top, bottom] = [word.top + 0.25 * heightOf(word), word.top + 0.7 * heightOf(word)];
    for (let index = firstFrom(this.level, top); this.level[index]?.at < bottom; index++) {
      const { at, from, to } = this.level[index];
      if (Math.min(to, word.right) - Math.max(from, word.left) < 0.6 * widthOf(word)) continue;
      return !crosses(this.upright, from - 0.5, from + 0.5, at);
    }
    return false;
  }

  /** The nearest lines around a box. A side without one is infinitely far. */
  cellOf(box: Box): Box {
    const [x, y] = [centreOf(box), middleOf(box)];
    const [left, right] = nearest(this.upright, x, y);
    const [top, bottom] = nearest(this.level, y, x);
    return { left, top, right, bottom };
  }

  /** The sets of lines that meet one another, smallest first. Each may be a table. */
  grids(): Rules[] {
    const leaders = new Map<Rule, Rule>();
    const leaderOf = (rule: Rule): Rule => {
      let leader = rule;
      while (leaders.has(leader)) leader = leaders.get(leader)!;
      if (leader !== rule) leaders.set(rule, leader);
      return leader;
    };
    for (const level of this.level) {
      for (const upright of this.upright) {
        if (!reaches(level, upright.at, TOLERANCE) || !reaches(upright, level.at, TOLERANCE)) continue;
        if (leaderOf(level) !== leaderOf(upright)) leaders.set(leaderOf(level), leaderOf(upright));
      }
    }
    const uprights = Map.groupBy(this.upright, leaderOf);
    return [...Map.groupBy(this.level, leaderOf)].filter(([leader]) => uprights.has(leader))
      .map(([leader, level]) => new Rules(level, uprights.get(leader)!))
      .sort((a, b) => a.level.length - b.level.length);
  }
}

/** Programs draw a table's lines a cell at a time. */
function joined(pieces: Rule[]): Rule[] {
  return runsOf(pieces.sort((a, b) => a.at - b.at), (piece, _, [first]) => piece.at - first.at > 1).flatMap(
    (aligned) => {
      const [rules, { at }]: [Rule[], Rule] = [[], aligned[0]];
      for (const { from, to } of aligned.sort((a, b) => a.from - b.from)) {
        const last = rules.at(-1);
        if (last && from <= last.to + TOLERANCE) last.to = Math.max(last.to, to);
        else rules.push({ at, from, to });
      }
      return rules;
    },
  );
}

function reaches({ from, to }: Rule, place: number, slack = 0): boolean {
  return from - slack <= place && place <= to + slack;
}

function firstFrom(rules: Rule[], at: number): number {
  let [low, high] = [0, rules.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (rules[middle].at < at) low = middle + 1;
    else high = middle;
  }
  return low;
}

function crosses(rules: Rule[], from: number, to: number, place: number): boolean {
  for (let index = firstFrom(rules, from); rules[index]?.at <= to; index++) {
    if (reaches(rules[index], place)) return true;
  }
  return false;
}

function nearest(rules: Rule[], at: number, place: number): [before: number, after: number] {
  let after = firstFrom(rules, at);
  let before = after - 1;
  while (before >= 0 && !reaches(rules[before], place)) before--;
  while (after < rules.length && !reaches(rules[after], place)) after++;
  return [rules[before]?.at ?? -Infinity, rules[after]?.at ?? Infinity];
}
