// The console's files, served as they are written.

import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { extname } from "node:path";
import preact from "preact" with { type: "text" };

const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".js": "text/javascript",
};

/** Read once, so that no request's path reaches the disk. `lib` has the typed client, as it is built for Node. */
const FILES = new Map([...filesIn("./page/"), ...filesIn("../../../dist/src/", "lib/"), ["lib/preact.js", preact]]);

/** An import map has to be inline. A browser hashes it with its line ends as LF, whatever a checkout made of them. */
const IMPORT_MAP = /<script type="importmap">(.*?)<\/script>/s.exec(FILES.get("index.html")!)![1].replaceAll("\r", "");

/** Even if stored text became markup by mistake, it could run nothing and reach no other host. */
const POLICY = [
  "default-src 'self'",
  `script-src 'self' 'sha256-${createHash("sha256").update(IMPORT_MAP).digest("base64")}'`,
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

export function consoleFile(name: string, status = 200): Response | undefined {
  if (!FILES.has(name)) return undefined;
  return new Response(FILES.get(name), {
    status,
    headers: {
      "content-type": `${TYPES[extname(name)]}; charset=utf-8`,
      "content-security-policy": POLICY,
      "x-content-type-options": "nosniff",
      "cache-control": "no-cache",
    },
  });
}

function filesIn(path: string, prefix = ""): [name: string, text: string][] {
  const folder = new URL(path, import.meta.url);
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => extname(name) in TYPES)
    .map((name) => [prefix + name.replaceAll("\\", "/"), Deno.readTextFileSync(new URL(name, folder))]);
}
