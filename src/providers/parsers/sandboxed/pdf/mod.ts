import type { Job, Parsed } from "../../job.ts";
import { numbered } from "../markdown.ts";
import { areaOf, holds } from "./geometry.ts";
import { layOut } from "./layout.ts";
import { type Page, Pdf } from "./pdfium.ts";
import { markdownOf, type PageText } from "./prose.ts";

/** A scan often carries a few real characters, such as a page number or the scanner's stamp. */
const MAX_SCAN_GLYPHS = 200;
/** Fewer curves than this are ornaments, not letters drawn as outlines. */
const MIN_OUTLINE_CURVES = 100;
/** A picture that covers less of its page is taken for a logo. */
const MIN_PICTURE_SHARE = 0.05;
/** What a font gives that does not say which letters its glyphs are. */
const UNMAPPED = /[\p{Cc}\p{Co}\ufffd]/u;

const LOSSES = {
  damaged: (pages: string) => `${pages}: damaged`,
  illegible: (pages: string) => `${pages}: no legible text`,
  blurred: (pages: string) => `illegible lines on ${pages}`,
  pictures: (pages: string) => `pictures on ${pages}`,
};

type Loss = keyof typeof LOSSES;

export async function readPdf(job: Job): Promise<Parsed> {
  using pdf = new Pdf(job.file.bytes);
  const pages: (PageText & { loss?: Loss })[] = [];
  for (let index = 0; index < pdf.pageCount; index++) pages.push(await readPage(pdf, index, job));
  if (pages.every(({ loss }) => loss === "damaged")) throw new Error("It has no sound page");
  const leftOut = Object.entries(LOSSES).flatMap(([kind, describe]) => {
    const numbers = pages.flatMap(({ loss }, index) => loss === kind ? index + 1 : []);
    return numbers.length > 0 ? describe(numbered("page", numbers)) : [];
  });
  if (pdf.embeddedFiles > 0) leftOut.push("the files embedded in the PDF");
  return { text: markdownOf(pages), leftOut };
}

async function readPage(pdf: Pdf, index: number, job: Job): Promise<PageText & { loss?: Loss }> {
  const blank = { header: [], body: [], footer: [], stamps: [], after: [] };
  const page = pdf.page(index);
  if (!page) return { ...blank, loss: "damaged" };
  const { glyphs, comments } = page;
  const legible = glyphs.filter(({ text }) => !UNMAPPED.test(text)).length;
  const isGarbled = legible < 0.7 * glyphs.length;
  const pictured = picturedShare(page);
  const mayBeScan = glyphs.length <= MAX_SCAN_GLYPHS / 5
    ? pictured > 0 || page.drawings > MIN_OUTLINE_CURVES
    : glyphs.length <= MAX_SCAN_GLYPHS && pictured > 0.5;
  let loss: Loss | undefined = pictured > MIN_PICTURE_SHARE ? "pictures" : undefined;
  if (isGarbled || mayBeScan) {
    const { recognize } = await import("../ocr.ts");
    const { text, isWhole } = await recognize(pdf.photograph(index), job.ocr);
    if (text.replace(/\s/g, "").length > (isGarbled ? 0.8 : 1.5) * legible) {
      return { ...blank, after: [text, ...comments], loss: isWhole ? undefined : "blurred" };
    }
    if (legible === 0) return { ...blank, after: comments, loss: "illegible" };
    if (isGarbled) loss = "blurred";
  }
  return { ...layOut(page), after: comments, loss };
}

/** The share of the page under pictures, but for backgrounds and scans that have their text over them. */
function picturedShare({ pictures, glyphs, box }: Page): number {
  const sample = glyphs.filter((_, at) => at % 50 === 49);
  const bare = pictures.filter((picture) => sample.filter((glyph) => holds(picture, glyph)).length < 4);
  return bare.reduce((sum, picture) => sum + areaOf(picture), 0) / areaOf(box);
}
