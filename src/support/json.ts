import { Buffer } from "node:buffer";

/** A response's envelope, its data and a list in that: the deepest place where a reusable value is looked for. */
const DEPTH = 3;

const encoded = new WeakMap<object, Uint8Array>();

/** Marks a value that never changes and is sent again and again, so that it is encoded only once. */
export function reusable<T extends object>(value: T): T {
  encoded.set(value, Buffer.from(JSON.stringify(value)));
  return value;
}

/** A list that is sent as these bytes, and only parsed if something else looks into it. */
export function encodedList<T>(json: Uint8Array): T[] {
  let parsed: T[] | undefined;
  const list = (): T[] => parsed ??= JSON.parse(new TextDecoder().decode(json));
  const lazy = new Proxy<T[]>([], {
    get: (_, key) => Reflect.get(list(), key),
    has: (_, key) => Reflect.has(list(), key),
  });
  encoded.set(lazy, json);
  return lazy;
}

export function encodeJson(value: unknown): string | Uint8Array<ArrayBuffer> {
  if (!holdsReusable(value, DEPTH)) return JSON.stringify(value);
  return Buffer.concat(piecesOf(value, DEPTH).map((piece) => typeof piece === "string" ? Buffer.from(piece) : piece));
}

function holdsReusable(value: unknown, depth: number): value is object {
  if (typeof value !== "object" || value === null) return false;
  if (encoded.has(value)) return true;
  return depth > 0 && Object.values(value).some((member) => holdsReusable(member, depth - 1));
}

function piecesOf(value: unknown, depth: number): (string | Uint8Array)[] {
  if (!holdsReusable(value, depth)) return [JSON.stringify(value)];
  if (encoded.has(value)) return [encoded.get(value)!];
  const isList = Array.isArray(value);
  const members = Object.entries(value).filter(([, member]) => member !== undefined).flatMap(([key, member], at) => [
    (at > 0 ? "," : "") + (isList ? "" : `${JSON.stringify(key)}:`),
    ...piecesOf(member, depth - 1),
  ]);
  return isList ? ["[", ...members, "]"] : ["{", ...members, "}"];
}

/** A copy as it would be after being saved. Undefined stays undefined. */
export function asJson<T>(value: T): T {
  return JSON.parse(JSON.stringify({ value })).value;
}

/** Undefined if the text is not JSON. */
export function jsonIn(text: string, reviver?: (key: string, value: unknown) => unknown): unknown {
  try {
    return JSON.parse(text, reviver);
  } catch {
    return undefined;
  }
}

export function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
