type Numbers = Int8Array<ArrayBuffer> | Int32Array<ArrayBuffer> | Float32Array<ArrayBuffer>;

/** The array itself if it has this length, or else a longer copy. */
export function withRoom<T extends Numbers>(array: T, length: number): T {
  if (length <= array.length) return array;
  const grown = new (array.constructor as new (length: number) => T)(Math.max(length, Math.ceil(array.length * 1.25)));
  grown.set(array);
  return grown;
}

/** Lends the same memory to every search, since fresh pages cost more than filling them. The last loan is void. */
export function scratch<T extends Numbers>(array: T): (length: number, value: number) => T {
  return (length, value) => (array = withRoom(array, length)).subarray(0, length).fill(value) as T;
}
