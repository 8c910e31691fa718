import { on } from "node:events";
import { Readable } from "node:stream";
import { EverkeepError } from "../../support/errors.ts";
import type { RequestBody } from "./body.ts";

const LIMITS = { fieldSize: 65_536, parts: 50, files: 1 };

/** A form's fields, with its file as a `File` of at most `limit` bytes. */
export async function readForm(body: RequestBody, limit: number): Promise<Record<string, string | File>> {
  const fields: Record<string, string | File> = {};
  for await (const { name, content, fileName, type } of filesIn(body, fields)) {
    const excess = (): Error =>
      new EverkeepError("INVALID_INPUT", `An upload may have at most ${limit} bytes: ${name}`);
    fields[name] = new File([await body.keep(content, limit, excess)], fileName, { type });
  }
  return fields;
}

/** The content of a form's file. Nothing is read until it is asked for, and it is never held whole. */
export async function* streamFile(body: RequestBody): AsyncGenerator<Uint8Array> {
  for await (const { content } of filesIn(body, {})) return yield* content;
  throw new EverkeepError("INVALID_INPUT", "Field required: file");
}

interface FilePart {
  name: string;
  fileName: string;
  type: string;
  content: AsyncIterable<Uint8Array>;
}

/** Yields a form's files as they arrive, and puts its other fields in `fields`. */
async function* filesIn(body: RequestBody, fields: Record<string, unknown>): AsyncGenerator<FilePart> {
  const { Busboy } = await import("@fastify/busboy");
  const source = Readable.from(body.chunks(), { objectMode: false });
  try {
    const form = new Busboy({ headers: { "content-type": body.type }, limits: LIMITS });
    form.on("field", (name, value) => fields[name] = value);
    form.on("file", (_name, content) => {
      content.on("error", () => {});
      form.on("error", (error) => content.destroy(error as Error));
    });
    source.on("error", (error) => form.emit("error", error)).pipe(form.on("error", () => {}));
    for await (const [name, content, fileName, , type] of on(form, "file", { close: ["finish"] })) {
      yield { name, fileName: fileName ?? "", type, content: explained(content) };
    }
  } catch (cause) {
    throw malformed(cause);
  } finally {
    source.unpipe().destroy();
    await body.discard();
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
  if (cause instanceof EverkeepError) return cause;
  return new EverkeepError("INVALID_INPUT", "The body must be whole multipart/form-data, with a part named file", {
    cause,
  });
}
