import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { join } from "node:path";
import english from "@tesseract.js-data/eng";
import { createWorker, OEM, PSM, type Worker } from "tesseract.js";
import { unreadable } from "../formats.ts";
import type { OcrSettings } from "../job.ts";

/** Out of 100. Below this a line is the grain of a photograph, not writing. */
const MIN_CONFIDENCE = 50;

let engine: Promise<Worker> | undefined;

/** The writing in a picture, a paragraph at a time. */
export async function recognize(picture: Uint8Array, settings: OcrSettings): Promise<string> {
  const { data } = await (await (engine ??= startEngine(settings)))
    .recognize(Buffer.from(picture), { rotateAuto: true }, { text: false, blocks: true });
  return (data.blocks ?? []).flatMap(({ paragraphs }) => paragraphs)
    .map(({ lines }) =>
      lines.filter(({ confidence }) => confidence >= MIN_CONFIDENCE).map(({ text }) => text).join("").trim()
    )
    .filter(Boolean).join("\n\n");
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
