import { Buffer, isUtf8 } from "node:buffer";
import { EverkeepError, messageOf } from "../../support/errors.ts";
import { wellFormed } from "../../support/lenient.ts";

/** Enough for a filter 250 levels deep, and far from what would overflow a stack. */
const MAX_JSON_DEPTH = 512;
/** Bytes alone are no bound on memory: 32 MiB of `{},` would take over a gigabyte. */
const MAX_JSON_VALUES = 500_000;

/** Reads a body of at most `limit` bytes, without holding more than that. */
export async function readBody(request: Request, limit: number): Promise<Uint8Array<ArrayBuffer>> {
  const body = await bytesWithin(request, limit).catch((cause) => {
    throw new EverkeepError("BAD_REQUEST", "The body was cut short; send the request again", { cause });
  });
  if (!body) throw new EverkeepError("PAYLOAD_TOO_LARGE", `A request body may have at most ${limit} bytes`);
  return body;
}

async function bytesWithin(request: Request, limit: number): Promise<Uint8Array<ArrayBuffer> | null> {
  const declared = request.headers.get("content-length");
  if (declared !== null && Number(declared) <= limit) return await request.bytes();
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of request.body ?? []) {
    size += chunk.length;
    if (size <= limit && declared === null) chunks.push(chunk);
    // A client that is still sending would see a reset in place of our answer, so a modest excess is let through.
    if (size > 8 * limit) break;
  }
  return size > limit ? null : Buffer.concat(chunks);
}

/** An empty body is an empty object. Half a surrogate pair becomes U+FFFD. */
export function parseJson(bytes: Uint8Array): unknown {
  if (!isUtf8(bytes)) throw new EverkeepError("INVALID_INPUT", "The body is not UTF-8; send it so, uncompressed");
  const text = new TextDecoder().decode(bytes);
  if (text === "") return {};
  checkShape(text);
  try {
    return JSON.parse(text, /\\ud[89a-f]/i.test(text) ? wellFormed : undefined);
  } catch (cause) {
    const position = /position \d+/.exec(messageOf(cause));
    throw new EverkeepError("INVALID_INPUT", `The body is not valid JSON${position ? ` at ${position}` : ""}`, {
      cause,
    });
  }
}

function checkShape(json: string): void {
  if (json.length <= MAX_JSON_DEPTH) return;
  let depth = 0;
  let values = 1;
  let inString = false;
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === '"') inString = !inString;
    else if (inString) at += character === "\\" ? 1 : 0;
    else if (character === "}" || character === "]") depth--;
    else if (character === "," && ++values > MAX_JSON_VALUES) {
      throw new EverkeepError("INVALID_INPUT", `The body may hold at most ${MAX_JSON_VALUES} values`);
    } else if ((character === "{" || character === "[") && ++depth > MAX_JSON_DEPTH) {
      throw new EverkeepError(
        "INVALID_INPUT",
        `The body, filters included, may be nested at most ${MAX_JSON_DEPTH} levels deep`,
      );
    }
  }
}
