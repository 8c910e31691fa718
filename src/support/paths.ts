import { Buffer } from "node:buffer";

/** Whether a disk could hold such a path at all. */
export function isPossiblePath(path: string): boolean {
  const fits = (text: string, bytes: number): boolean => Buffer.byteLength(text) <= bytes;
  return !path.includes("\0") && fits(path, 2048) && path.split(/[/\\]/).every((name) => fits(name, 255));
}
