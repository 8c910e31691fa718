import { Buffer } from "node:buffer";
import { download, readLocalFile } from "../../providers/download.ts";
import {
  type Attachment,
  formatOfExtension,
  formatOfMediaType,
  formatOfName,
  knownFormat,
  unreadable,
} from "../../providers/parsers/formats.ts";
import type { Uploads, UploadUse } from "../../store/uploads/uploads.ts";
import type { Settings } from "../../support/settings/schema.ts";

/** Where a content item says that its file is: `base64`, or else `uri`. */
export interface Pointer {
  uri?: string | null;
  base64?: string | null;
  ext?: string | null;
  name?: string | null;
}

export interface LoaderParts {
  settings: Settings;
  uploads: Uploads;
}

/** Fetches a content item's file. */
export async function loadAttachment(
  { settings, uploads }: LoaderParts,
  item: Pointer,
  { grant, users }: UploadUse,
): Promise<Attachment> {
  const { file_uri_allow_dirs, http_uri_allow_hosts, file_uri_max_bytes } = settings.multimodal;
  const name = item.name ?? null;
  const given = formatOfExtension(item.ext);
  if (!item.uri) return { name, format: knownFormat(given, "The item's ext"), bytes: fromBase64(item.base64 ?? "") };

  const url = URL.parse(item.uri);
  const byName = given ?? formatOfName(url?.pathname ?? item.uri) ?? formatOfName(name);
  if (url?.protocol === "http:" || url?.protocol === "https:") {
    const { bytes, contentType, url: last } = await download(url, http_uri_allow_hosts, file_uri_max_bytes);
    const format = knownFormat(
      formatOfMediaType(contentType) ?? byName ?? formatOfName(last.pathname),
      "The response's Content-Type",
    );
    return { bytes, name, format, charset: /charset="?([\w-]+)/i.exec(contentType)?.[1] };
  }
  if (url && url.protocol !== "file:") throw unreadable("A uri must be http(s)://, file:// or the key of an upload");
  const bytes = url
    ? await readLocalFile(url, file_uri_allow_dirs, file_uri_max_bytes)
    : await uploads.read(item.uri, grant);
  if (!bytes) throw unreadable("Nothing was uploaded under this key, or it has expired; upload the file again");
  if (!url) await uploads.markUsed(item.uri, users);
  return { bytes, name, format: knownFormat(byName, "The file's extension") };
}

function fromBase64(text: string): Uint8Array {
  if (/[^\w\s+/=-]/.test(text)) throw unreadable("The item's base64 is not base64; send it without a data: prefix");
  return Buffer.from(text, "base64");
}
