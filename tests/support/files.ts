import { Buffer } from "node:buffer";
import { readdirSync, readFileSync } from "node:fs";
import { extname, join } from "node:path";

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

/** Every file under a folder, of any kind, that holds `text`. The server may be replacing files meanwhile. */
export function filesHolding(folder: string, text: string) {
  return readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name)).filter((path) => {
      try {
        return readFileSync(path).includes(text);
      } catch (error) {
        if ((error as { code?: string }).code !== "ENOENT") throw error;
      }
    });
}

/** What the server would send its parsing process for a file. */
export function jobFor(name: string, content: Uint8Array | string = fixture(name)) {
  const file = { bytes: Buffer.from(content), name, format: extname(name).slice(1) };
  return { file, maxUnpackedBytes: 2 ** 20, ocr: { languages: "eng", dataFolder: "" } };
}
