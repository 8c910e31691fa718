import { Buffer, isUtf8 } from "node:buffer";
import pLimit, { type LimitFunction } from "p-limit";
import { z } from "zod";
import { maskerFor } from "../../memory/secrets.ts";
import { clip } from "../../memory/text.ts";
import { EverkeepError } from "../../support/errors.ts";
import type { Settings } from "../../support/settings/schema.ts";
import type { ChatModel, ContentPart } from "../models/chat.ts";
import type { PromptSlots } from "../models/prompts.ts";
import { type Attachment, FORMATS, knownFormat } from "./formats.ts";
import type { Parsed } from "./job.ts";
import { modernize } from "./libreoffice.ts";
import { Sandbox } from "./sandbox.ts";

/** Two, so that one long scan does not hold up every other file. */
const SANDBOXES = 2;
const MAX_ENCLOSED_FILES = 100;
const MAX_NAMED_PARTS = 100;

const answerSchema = z.object({ text: z.string() });

export interface FileText {
  /** With markdown for its structure. */
  text: string;
  /** The pages or parts that could not be read, in words for the user. */
  leftOut: string[];
}

export interface ParserParts {
  settings: Settings;
  prompts: PromptSlots;
  /** Null when none is configured. */
  multimodal: ChatModel | null;
}

/** Turns files into text. */
export class Parser {
  readonly #sandboxes: Sandbox[];
  /** The one used last, and so still warm, is at the end. */
  readonly #free: Sandbox[];
  readonly #parsing = pLimit(SANDBOXES);
  readonly #asking: LimitFunction;

  constructor(private readonly parts: ParserParts) {
    this.#sandboxes = Array.from({ length: SANDBOXES }, () => new Sandbox(parts.settings.parsing));
    this.#free = [...this.#sandboxes];
    this.#asking = pLimit(parts.settings.multimodal.max_concurrency);
  }

  get hasModel(): boolean {
    return this.parts.multimodal !== null;
  }

  get modelProblem(): string | null {
    return this.parts.multimodal?.problem ?? null;
  }

  /** `extras` tell the model about a picture or a recording. */
  async read(file: Attachment, extras: object | null = null): Promise<FileText> {
    const { text, leftOut } = await this.#read(file, extras, { filesLeft: MAX_ENCLOSED_FILES });
    const mask = maskerFor(this.parts.settings.memory);
    const named = leftOut.slice(0, MAX_NAMED_PARTS).map((part) => mask(clip(part, 1000).toWellFormed()));
    if (leftOut.length > named.length) named.push(`${leftOut.length - named.length} more parts`);
    return { text: text.replace(/\r\n?/g, "\n").toWellFormed(), leftOut: named };
  }

  [Symbol.dispose](): void {
    for (const sandbox of this.#sandboxes) sandbox.close();
  }

  async #read(file: Attachment, extras: object | null, budget: { filesLeft: number }): Promise<FileText> {
    const [reader] = FORMATS[knownFormat(file.format, "Its name")];
    if (reader === "plain" && needsNoDecoding(file)) return { text: new TextDecoder().decode(file.bytes), leftOut: [] };
    if (reader === "audio") return { text: await this.#ask(file, "audio_transcript", extras), leftOut: [] };
    if (reader === "picture") return await this.#readPicture(file, extras);
    const { text, leftOut = [], enclosed = [] } = await this.#parse(file);
    const sections = [text];
    for (const inner of enclosed) {
      if (--budget.filesLeft < 0) {
        throw new EverkeepError("INVALID_INPUT", `A mail may hold at most ${MAX_ENCLOSED_FILES} files`);
      }
      // The mail is worth keeping without an attachment that cannot be read.
      const read = await this.#read(inner, extras, budget).catch((error) => {
        if (!isLasting(error)) throw error;
        const cause = inner.format ? error.message : "Its format is not supported";
        return { text: `(Not read. ${cause}.)`, leftOut: [cause] };
      });
      const name = inner.name ?? inner.format;
      sections.push(`# Attachment: ${name}\n\n${read.text}`);
      leftOut.push(...read.leftOut.map((part) => `attachment ${name}: ${part}`));
    }
    return { text: sections.join("\n\n"), leftOut };
  }

  /** OCR also proves that the picture is one, and its text stands in when the model fails. */
  async #readPicture(file: Attachment, extras: object | null): Promise<FileText> {
    const { text: writing, leftOut = [] } = await this.#parse(file);
    if (!this.hasModel) return { text: writing, leftOut };
    const description = await this.#ask(file, "picture_description", extras).catch((error) => {
      if (writing === "") throw error;
      leftOut.push("the picture's description: the model failed");
      return "";
    });
    return { text: `${description}\n\n${writing}`.trim(), leftOut };
  }

  #parse(file: Attachment): Promise<Parsed> {
    const { libreoffice, timeout_seconds, max_unpacked_bytes, ocr_languages, ocr_data_dir } =
      this.parts.settings.parsing;
    return this.#parsing(async () => {
      const modern = FORMATS[file.format][0] === "legacy" ? await modernize(file, libreoffice, timeout_seconds) : file;
      const ocr = { languages: ocr_languages.join("+"), dataFolder: ocr_data_dir };
      const sandbox = this.#free.pop()!;
      return await sandbox.parse({ file: modern, maxUnpackedBytes: max_unpacked_bytes, ocr })
        .finally(() => this.#free.push(sandbox));
    });
  }

  #ask(file: Attachment, slot: "picture_description" | "audio_transcript", extras: object | null): Promise<string> {
    const { multimodal, prompts, settings } = this.parts;
    if (!multimodal) {
      throw new EverkeepError(
        "CAPABILITY_UNAVAILABLE",
        "Reading audio needs a model; set [multimodal], or send a transcript",
      );
    }
    const context = maskerFor(settings.memory)(JSON.stringify({ name: file.name, extras }));
    return this.#asking(() => perceive(multimodal, prompts.get(slot), file, context));
  }
}

function isLasting(error: unknown): boolean {
  return error instanceof EverkeepError && ["UNSUPPORTED_FORMAT", "CAPABILITY_UNAVAILABLE"].includes(error.code);
}

/** Spares most text files the trip to a sandbox. UTF-16 passes for UTF-8 but for its zeros, ISO-2022-JP but for its shifts. */
function needsNoDecoding({ bytes, charset = "utf-8" }: Attachment): boolean {
  return charset.toLowerCase() === "utf-8" && isUtf8(bytes) && !bytes.includes(0) &&
    !Buffer.from(bytes).includes("\x1b$B");
}

/** A picture's description or a recording's transcript. `context` is what the sender says about it. */
async function perceive(model: ChatModel, system: string, file: Attachment, context: string): Promise<string> {
  const [reader, mediaType] = FORMATS[file.format];
  const data = Buffer.from(file.bytes).toString("base64");
  const media: ContentPart = reader === "audio"
    ? { type: "input_audio", input_audio: { data, format: file.format } }
    : { type: "image_url", image_url: { url: `data:${mediaType};base64,${data}` } };
  const { text } = await model.ask({
    name: reader === "audio" ? "transcript" : "picture",
    schema: answerSchema,
    system,
    user: [{ type: "text", text: context }, media],
  });
  return text.trim();
}
