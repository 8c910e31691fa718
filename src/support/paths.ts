import { Buffer } from "node:buffer";
import platformPath from "node:path";

/** Whether a disk could hold such a path at all. */
export function isPossiblePath(path: string): boolean {
  const fits = (text: string, bytes: number): boolean => Buffer.byteLength(text) <= bytes;
  return !path.includes("\0") && fits(path, 2048) && path.split(/[/\\]/).every((name) => fits(name, 255));
}

/** Whether `path` is `folder` itself or lies under it. Links are not followed. */
export function isWithin(folder: string, path: string, { isAbsolute, relative, sep } = platformPath): boolean {
  const way = relative(folder, path);
  // To another drive there is no way but the absolute one.
  return !isAbsolute(way) && way.split(sep)[0] !== "..";
}

/** Windows drops a name's trailing dot, and takes a device's name for the device, whatever follows a dot. */
export function escapeForWindows(name: string, escape: (character: string) => string): string {
  return name.replace(/^(?=(?:con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³])(?:\.|$)).|\.$/gi, escape);
}
