// Fetches the file that a URI names, from the web or from an allowed folder.

import { lookup } from "node:dns";
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { isIP, type LookupFunction } from "node:net";
import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import ipaddr from "ipaddr.js";
import { EverkeepError } from "../support/errors.ts";
import { readAtMost } from "../support/streams.ts";
import { VERSION } from "../support/version.ts";
import { unreadable } from "./parsers/formats.ts";

const MAX_REDIRECTS = 5;
const TIMEOUT_SECONDS = 30;

const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");

export interface Download {
  bytes: Uint8Array;
  contentType: string;
  /** Where the redirects ended. */
  url: URL;
}

/** Whether a connection may be made: to a public address, or to a listed host name, address or range. */
export function mayConnect(host: string, address: string, allowed: readonly string[]): boolean {
  const parsed = ipaddr.process(address);
  const isPublic = parsed.range() === "unicast" && (parsed.kind() === "ipv4" || parsed.match(GLOBAL_IPV6));
  return isPublic || allowed.some((entry) => {
    if (ipaddr.isValidCIDR(entry)) {
      const range = ipaddr.parseCIDR(entry);
      return range[0].kind() === parsed.kind() && parsed.match(range);
    }
    return isIP(entry) ? ipaddr.process(entry).toString() === parsed.toString() : entry.toLowerCase() === host;
  });
}

export async function download(start: URL, allowed: readonly string[], maxBytes: number): Promise<Download> {
  const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  let url = start;
  try {
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await get(url, allowed, signal);
      const { statusCode = 0, headers } = response;
      if (statusCode === 200) {
        const bytes = await readAtMost(maxBytes, response, () => tooLarge(maxBytes));
        return { url, contentType: headers["content-type"] ?? "", bytes };
      }
      response.destroy();
      if (statusCode >= 400 || !headers.location) throw unreadable(`${url.host} answered ${statusCode}; check the uri`);
      url = new URL(headers.location, url);
    }
    throw unreadable(`The uri redirects more than ${MAX_REDIRECTS} times`);
  } catch (cause) {
    if (cause instanceof EverkeepError) throw cause;
    const reason = signal.aborted ? `not done in ${TIMEOUT_SECONDS} s` : (cause as { code?: string }).code ?? "failed";
    throw unreadable(`Cannot fetch from ${url.host} (${reason}); check the uri, or send the file as base64`, cause);
  }
}

/** The socket gets its addresses from the look-up that checks them, so a name cannot change its answer between. */
async function get(url: URL, allowed: readonly string[], signal: AbortSignal): Promise<IncomingMessage> {
  if (!/^https?:$/.test(url.protocol)) throw unreadable("The uri redirects to something other than http(s)");
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const refusal = unreadable(
    `${host} is not a public address; to allow it, list it in multimodal.http_uri_allow_hosts`,
  );
  if (isIP(host) && !mayConnect(host, host, allowed)) throw refusal;
  const checkedLookup: LookupFunction = (name, options, done) =>
    lookup(name, { ...options, all: true }, (error, found = []) => {
      const addresses = found.filter(({ address }) => mayConnect(host, address, allowed));
      if (addresses.length === 0) done(error ?? refusal, []);
      else done(null, options.all ? addresses : addresses[0].address, addresses[0].family);
    });
  const headers = { "user-agent": `Everkeep/${VERSION}` };
  const request = (url.protocol === "https:" ? https : http).get(url, {
    agent: false,
    lookup: checkedLookup,
    signal,
    headers,
  });
  // Later errors reach whoever reads the body.
  const [response] = await once(request.on("error", () => {}), "response");
  return response;
}

function tooLarge(maxBytes: number): EverkeepError {
  return unreadable(`The file has over ${maxBytes} bytes; split it, or raise multimodal.file_uri_max_bytes`);
}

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
