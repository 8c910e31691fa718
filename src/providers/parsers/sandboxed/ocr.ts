import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import english from "@tesseract.js-data/eng";
import { createWorker, OEM, PSM, type Worker } from "tesseract.js";
import { unreadable } from "../formats.ts";
import type { Job, OcrSettings, Parsed } from "../job.ts";
import { numbered } from "./markdown.ts";

/** Out of 100. Below this a line is the grain of a photograph, not writing. */
const MIN_CONFIDENCE = 50;
/** Writing that is the wrong way up still gives letters, but few words that are as sure as this. */
const SURE = 80;
/** As EXIF numbers them: upright, upside down, and on either side. */
const ORIENTATIONS = [1, 3, 6, 8];

interface Recognition {
  text: string;
  /** No line was too unsure to keep. */
  isWhole: boolean;
}

let engine: Promise<Worker> | undefined;

/** Every page of a TIFF, or the one of any other picture. */
export async function readPicture({ file, ocr }: Job): Promise<Parsed> {
  const pages: Recognition[] = [];
  for (const page of pagesOf(file.bytes)) pages.push(await recognize(page, ocr));
  const unsure = pages.flatMap(({ text, isWhole }, at) => !isWhole && (text !== "" || pages.length > 1) ? at + 1 : []);
  return {
    text: pages.map(({ text }) => text).filter(Boolean).join("\n\n"),
    leftOut: unsure.length > 0 ? [`illegible lines${pages.length > 1 ? ` on ${numbered("page", unsure)}` : ""}`] : [],
  };
}

/** The writing in a picture, a paragraph at a time, whichever way up it is. */
export async function recognize(picture: Uint8Array, settings: OcrSettings): Promise<Recognition> {
  const worker = await (engine ??= startEngine(settings));
  let best = { text: "", isWhole: true, score: -1 };
  let png: Buffer | undefined;
  for (const orientation of ORIENTATIONS) {
    const image = orientation === 1
      ? Buffer.from(picture)
      : oriented(png ??= await asPng(picture, worker), orientation);
    const { data } = await worker.recognize(image, { rotateAuto: true }, { text: false, blocks: true });
    const paragraphs = (data.blocks ?? []).flatMap(({ paragraphs }) => paragraphs);
    const lines = paragraphs.flatMap(({ lines }) => lines);
    const words = lines.flatMap(({ words }) => words);
    // Tesseract reads a line that runs downwards too, but takes such lines in the wrong order.
    const level = lines.filter(({ bbox }) => bbox.x1 - bbox.x0 > bbox.y1 - bbox.y0).flatMap(({ words }) => words);
    const score = lettersIn(level.filter(({ confidence }) => confidence >= SURE));
    if (score > best.score) {
      const text = paragraphs.map(({ lines }) => lines.filter(isLegible).map(({ text }) => text).join("").trim());
      const isWhole = lettersIn(lines.filter((line) => !isLegible(line))) < 10;
      best = { text: text.filter(Boolean).join("\n\n"), isWhole, score };
    }
    if (score > 0.5 * lettersIn(words) && score >= 10) break;
  }
  return best;
}

async function asPng(picture: Uint8Array, worker: Worker): Promise<Buffer> {
  const { data } = await worker.recognize(Buffer.from(picture), {}, { text: false, imageGrey: true });
  return Buffer.from(data.imageGrey!.split(",")[1], "base64");
}

/** The PNG with an EXIF orientation, which Tesseract obeys. Its own option for turning cuts a long side off. */
function oriented(png: Buffer, orientation: number): Buffer {
  const AFTER_HEADER = 33;
  const exif = Buffer.from(`4d4d002a0000000800010112000300000001000${orientation}000000000000`, "hex");
  const chunk = Buffer.concat([Buffer.alloc(4), Buffer.from("eXIf"), exif, Buffer.alloc(4)]);
  chunk.writeUInt32BE(exif.length);
  chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
  return Buffer.concat([png.subarray(0, AFTER_HEADER), chunk, png.subarray(AFTER_HEADER)]);
}

function isLegible({ confidence }: { confidence: number }): boolean {
  return confidence >= MIN_CONFIDENCE;
}

function lettersIn(parts: { text: string }[]): number {
  return parts.reduce((sum, { text }) => sum + text.replace(/[^\p{L}\p{N}]/gu, "").length, 0);
}

/** Tesseract reads the page that a TIFF's header points to, so the header is pointed at each in turn. */
function* pagesOf(picture: Uint8Array): Generator<Uint8Array> {
  const bytes = Uint8Array.from(picture);
  const view = new DataView(bytes.buffer);
  const isLittleEndian = view.getUint32(0) === 0x49492a00;
  if (!isLittleEndian && view.getUint32(0) !== 0x4d4d002a) return yield picture;
  const seen = new Set([0]);
  for (let page = view.getUint32(4, isLittleEndian); !seen.has(page);) {
    seen.add(page);
    view.setUint32(4, page, isLittleEndian);
    yield bytes;
    page = view.getUint32(page + 2 + 12 * view.getUint16(page, isLittleEndian), isLittleEndian);
  }
}

async function startEngine({ languages, dataFolder }: OcrSettings): Promise<Worker> {
  const langPath = dataFolder || `${english.langPath}_best_int`;
  const gzip = dataFolder === "";
  const missing = languages.split("+").find((code) =>
    !existsSync(join(langPath, `${code}.traineddata${gzip ? ".gz" : ""}`))
  );
  if (missing) {
    throw unreadable(`There is no ${missing}.traineddata; set parsing.ocr_data_dir to the folder that has it`);
  }
  // Without a handler, a picture that it cannot decode would end the process.
  const worker = await createWorker(languages, OEM.LSTM_ONLY, {
    langPath,
    gzip,
    cacheMethod: "none",
    errorHandler() {},
  });
  await worker.setParameters({ tessedit_pageseg_mode: PSM.AUTO, preserve_interword_spaces: "1" });
  return worker;
}
