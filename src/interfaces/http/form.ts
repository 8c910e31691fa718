import { on } from "node:events";
import { Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import { EverkeepError } from "../../support/errors.ts";
import { readAtMost } from "../../support/streams.ts";

const LIMITS = { fieldSize: 65_536, parts: 50, files: 1 };
const MAX_DISCARDED_BYTES = 256 * 2 ** 20;

/** A form's fields, with its file as a `File` of at most `limit` bytes. */
export async function readForm(request: Request, limit: number): Promise<Record<string, string | File>> {
  const fields: Record<string, string | File> = {};
  for await (const { name, content, fileName, type } of filesIn(request, fields)) {
    const excess = (): Error =>
      new EverkeepError("INVALID_INPUT", `An upload may have at most ${limit} bytes: ${name}`);
    fields[name] = new File([await readAtMost(limit, content, excess)], fileName, { type });
  }
  return fields;
}

/** The content of a form's file. Nothing is read until it is asked for, and it is never held whole. */
export async function* streamFile(request: Request): AsyncGenerator<Uint8Array> {
  for await (const { content } of filesIn(request, {})) return yield* content;
  throw new EverkeepError("INVALID_INPUT", "Field required: file");
}

interface FilePart {
  name: string;
  fileName: string;
  type: string;
  content: AsyncIterable<Uint8Array>;
}

/** Yields a form's files as they arrive, and puts its other fields in `fields`. */
async function* filesIn(request: Request, fields: Record<string, unknown>): AsyncGenerator<FilePart> {
  const { Busboy } = await import("@fastify/busboy");
  const body = Readable.fromWeb((request.body ?? new Blob().stream()) as ReadableStream);
  try {
    const form = new Busboy({ headers: { "content-type": request.headers.get("content-type") ?? "" }, limits: LIMITS });
    form.on("field", (name, value) => fields[name] = value);
    form.on("file", (_name, content) => {
      content.on("error", () => {});
      form.on("error", (error) => content.destroy(error as Error));
    });
    body.on("error", (error) => form.emit("error", error)).pipe(form.on("error", () => {}));
    for await (const [name, content, fileName, , type] of on(form, "file", { close: ["finish"] })) {
      yield { name, fileName: fileName ?? "", type, content: explained(content) };
    }
  } catch (cause) {
    throw malformed(cause);
  } finally {
    await discardRest(body.unpipe());
  }
}

async function* explained(content: Readable): AsyncGenerator<Uint8Array> {
  try {
    yield* content;
  } catch (cause) {
    throw malformed(cause);
  }
}

function malformed(cause: unknown): EverkeepError {
  return new EverkeepError("INVALID_INPUT", "The body must be whole multipart/form-data, with a part named file", {
    cause,
  });
}

/** A client that is still sending would see a reset in place of our answer, so a modest excess is let through. */
async function discardRest(body: Readable): Promise<void> {
  let size = 0;
  await body.some((chunk: Uint8Array) => (size += chunk.length) > MAX_DISCARDED_BYTES).catch(() => {});
}
