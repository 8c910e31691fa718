/** One of the defaults that ship in `config/`. */
export function readPackaged(path: string): string {
  return Deno.readTextFileSync(new URL(`../../../config/${path}`, import.meta.url));
}
