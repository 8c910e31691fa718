/** In points, with y growing down the page. */
export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

/** Clockwise quarter turns. */
export type Turn = 0 | 1 | 2 | 3;

/** The box as a reader sees it who has turned their head by `turn`. */
export function turned({ left, top, right, bottom }: Box, turn: Turn): Box {
  if (turn === 1) return { left: top, top: -right, right: bottom, bottom: -left };
  if (turn === 2) return { left: -right, top: -bottom, right: -left, bottom: -top };
  if (turn === 3) return { left: -bottom, top: left, right: -top, bottom: right };
  return { left, top, right, bottom };
}

export function around(boxes: readonly Box[]): Box {
  const all = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  for (const box of boxes) extend(all, box);
  return all;
}

export function extend(box: Box, other: Box): void {
  box.left = Math.min(box.left, other.left);
  box.top = Math.min(box.top, other.top);
  box.right = Math.max(box.right, other.right);
  box.bottom = Math.max(box.bottom, other.bottom);
}

export const widthOf = (box: Pick<Box, "left" | "right">): number => box.right - box.left;
export const heightOf = (box: Box): number => box.bottom - box.top;
export const areaOf = (box: Box): number => widthOf(box) * heightOf(box);
export const centreOf = (box: Box): number => (box.left + box.right) / 2;
export const middleOf = (box: Box): number => (box.top + box.bottom) / 2;

export function holds(outer: Box, inner: Box): boolean {
  const [x, y] = [centreOf(inner), middleOf(inner)];
  return x > outer.left && x < outer.right && y > outer.top && y < outer.bottom;
}

/** Cuts a list before each item for which `startsRun` holds. It is given the run so far. */
export function runsOf<T>(items: readonly T[], startsRun: (item: T, previous: T, run: T[]) => boolean): T[][] {
  const runs: T[][] = [];
  for (const [at, item] of items.entries()) {
    if (at === 0 || startsRun(item, items[at - 1], runs.at(-1)!)) runs.push([item]);
    else runs.at(-1)!.push(item);
  }
  return runs;
}

/** The value with the greatest total weight. */
export function commonest<T, Value>(items: Iterable<T>, valueOf: (item: T) => Value, weightOf = (_: T) => 1): Value {
  const totals = new Map<Value, number>();
  let best: Value | undefined;
  for (const item of items) {
    const value = valueOf(item);
    totals.set(value, (totals.get(value) ?? 0) + weightOf(item));
    if (best === undefined || totals.get(value)! > totals.get(best)!) best = value;
  }
  return best!;
}

export function shareOf<T>(items: readonly T[], test: (item: T, at: number) => unknown): number {
  return items.length === 0 ? 0 : items.filter(test).length / items.length;
}
