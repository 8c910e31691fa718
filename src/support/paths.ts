import { Buffer } from "node:buffer";
import { relative, sep } from "node:path";

/** Whether a disk could hold such a path at all. */
export function isPossiblePath(path: string): boolean {
  const fits = (text: string, bytes: number): boolean => Buffer.byteLength(text) <= bytes;
  return !path.includes("\0") && fits(path, 2048) && path.split(/[/\\]/).every((name) => fits(name, 255));
}

/** Whether `path` is `folder` itself or lies under it. Links are not followed. */
export function isWithin(folder: string, path: string): boolean {
  return relative(folder, path).split(sep)[0] !== "..";
}
