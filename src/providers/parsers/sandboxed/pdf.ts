import { Buffer } from "node:buffer";
import type { PDFiumPage } from "@hyzyla/pdfium";
import type { OfficeContentNode } from "officeparser";
import type { Job } from "../job.ts";
import { parseDocument, toMarkdown } from "./office.ts";

/** A scan often carries a few real characters, such as a page number or the scanner's stamp. */
const MAX_SCAN_CHARACTERS = 40;
/** About 250 dpi on A4. */
const SCAN_PIXELS = 3000;

export async function readPdf(job: Job): Promise<string> {
  const document = await parseDocument(job);
  const sparse = document.content.filter(({ type, text = "" }) =>
    type === "page" && text.length <= MAX_SCAN_CHARACTERS
  );
  if (sparse.length > 0) await readScans(job, sparse);
  return await toMarkdown(document);
}

/** Gives each page the text that can be seen on it, where that is more than it has. */
async function readScans({ file, ocr }: Job, pages: OfficeContentNode[]): Promise<void> {
  const [{ PDFiumLibrary }, { recognize }] = await Promise.all([import("@hyzyla/pdfium"), import("./ocr.ts")]);
  const pdf = await (await PDFiumLibrary.init()).loadDocument(file.bytes);
  for (const node of pages) {
    const page = pdf.getPage((node.metadata as { pageNumber: number }).pageNumber - 1);
    const isDrawn = page.objects().some(({ type }) => type !== "text");
    const text = isDrawn ? await recognize(await photograph(page), ocr) : "";
    page.close();
    if (lettersIn(text) > 1.5 * lettersIn(node.text ?? "")) {
      node.children = [{ type: "paragraph", text, children: [{ type: "text", text }] }];
    }
  }
}

function lettersIn(text: string): number {
  return text.replace(/\s/g, "").length;
}

/** The page as a PGM picture. */
async function photograph(page: PDFiumPage): Promise<Uint8Array> {
  const { originalWidth, originalHeight } = page.getOriginalSize();
  const scale = SCAN_PIXELS / Math.max(originalWidth, originalHeight);
  const { width, height, data } = await page.render({ scale, colorSpace: "Gray", render: "bitmap" });
  return Buffer.concat([Buffer.from(`P5 ${width} ${height} 255\n`), data]);
}
