/** An owner's versions start at a random multiple of this, so one who is erased and comes back repeats none. */
export const VERSIONS_PER_LIFE = 2 ** 32;
const LIVES = 2 ** 20;

export function firstVersion(): number {
  return Math.ceil(Math.random() * LIVES) * VERSIONS_PER_LIFE + 1;
}

/** Whether the catalogue still lists every change between two versions. */
export function inSameLife(one: number, other: number): boolean {
  return Math.floor(one / VERSIONS_PER_LIFE) === Math.floor(other / VERSIONS_PER_LIFE);
}
