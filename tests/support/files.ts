import { Buffer } from "node:buffer";
import { extname } from "node:path";

/** One of the files that tests/fixtures/files/make.sh made with other programs. */
export function fixture(name: string) {
  return Deno.readFileSync(new URL(`../fixtures/files/${name}`, import.meta.url));
}

/** A content item that carries a file. */
export function attached(type: string, name: string, content: Uint8Array | string = fixture(name)) {
  return { type, name, ext: extname(name).slice(1), base64: Buffer.from(content).toString("base64") };
}

export function formWith(name: string, content: Uint8Array<ArrayBuffer> | string, fields: Record<string, string> = {}) {
  const form = new FormData();
  form.append("file", new File([content], name));
  for (const [key, value] of Object.entries(fields)) form.append(key, value);
  return form;
}
