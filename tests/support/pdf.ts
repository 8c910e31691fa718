import { Buffer } from "node:buffer";

/** Shows a text in Helvetica. `y` counts down from the top of the page. */
export function show(text: string, x: number, y: number, size = 10) {
  return `BT /F ${size} Tf ${x} ${800 - y} Td (${text}) Tj ET\n`;
}

export function rule(x: number, y: number, toX: number, toY: number) {
  return `${x} ${800 - y} m ${toX} ${800 - toY} l S\n`;
}

interface Page {
  content: string;
  /** More entries of the page's dictionary. */
  entries?: string;
}

/** A null is a page that is missing from the file. It has no cross-reference table, which readers rebuild. */
export function pdfOf(...pages: (string | Page | null)[]) {
  const objects = pages.map((page, at) => {
    if (page === null) return "";
    const { content, entries = "" } = typeof page === "string" ? { content: page } as Page : page;
    return `${10 + 2 * at} 0 obj <</Type /Page /Parent 2 0 R /Contents ${11 + 2 * at} 0 R ${entries}>> endobj
      ${11 + 2 * at} 0 obj <</Length ${content.length}>> stream\n${content}\nendstream endobj\n`;
  });
  const font = "<</Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding>>";
  return Buffer.from(
    `%PDF-1.4
    1 0 obj <</Type /Catalog /Pages 2 0 R /AcroForm <</Fields [] /DR <</Font <</F ${font}>>>>>>>> endobj
    2 0 obj <</Type /Pages /Count ${pages.length} /Kids [${pages.map((_, at) => `${10 + 2 * at} 0 R`).join(" ")}]
      /MediaBox [0 0 600 800] /Resources <</Font <</F ${font}>>>>>> endobj
    ${objects.join("")}trailer <</Root 1 0 R>>\n%%EOF`,
    "latin1",
  );
}
