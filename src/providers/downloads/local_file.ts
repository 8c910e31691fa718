import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { unreadable } from "../parsers/formats.ts";
import { tooLarge } from "./download.ts";

/** Reads a `file://` URL. A missing file and a forbidden one get the same answer, which reveals nothing of the disk. */
export async function readLocalFile(
  url: URL,
  allowedFolders: readonly string[],
  maxBytes: number,
): Promise<Uint8Array> {
  const path = await Promise.try(() => Deno.realPath(fileURLToPath(url))).catch(() => null);
  const folders = await Promise.all(
    allowedFolders.filter(Boolean).map((folder) => Deno.realPath(folder).catch(() => null)),
  );
  const isAllowed = path !== null && folders.some((folder) => folder !== null && path.startsWith(join(folder, sep)));
  const info = isAllowed ? await Deno.stat(path) : null;
  if (!info?.isFile) {
    throw unreadable("The uri names no regular file in a folder that multimodal.file_uri_allow_dirs lists");
  }
  if (info.size > maxBytes) throw tooLarge(maxBytes);
  return await Deno.readFile(path!).catch((cause) => {
    throw unreadable("The server may not read the file; check its permissions", cause);
  });
}
