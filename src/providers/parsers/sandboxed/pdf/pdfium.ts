// What PDFium finds on a page, as plain data.

import { Buffer } from "node:buffer";
import { init } from "@embedpdf/pdfium";
import { unreadable } from "../../formats.ts";
import { comment } from "../markdown.ts";
import { around, type Box, heightOf, type Turn, turned, widthOf } from "./geometry.ts";

export interface Glyph extends Box, Style {
  text: string;
  /** Where it sits on its baseline. */
  x: number;
  y: number;
  afterSpace: boolean;
}

interface Style {
  size: number;
  /** The direction in which it is read. */
  turn: Turn;
  /** It is far from any quarter turn, as a watermark is. */
  isSlanted: boolean;
  bold: boolean;
  cell?: TaggedCell;
}

/** A table's cell, in a file that tags its structure. The numbers only tell tables and rows apart. */
export interface TaggedCell {
  table: number;
  row: number;
}

export interface Page {
  box: Box;
  /** In the order in which the file draws them. */
  glyphs: Glyph[];
  /** Level and upright lines. */
  rules: Box[];
  pictures: Box[];
  /** Curves, which may be letters drawn as outlines. */
  drawings: number;
  comments: string[];
}

type Matrix = number[];

const OBJECT = { path: 2, image: 3, form: 5 };
const SEGMENT = { line: 0, curve: 1, move: 2 };
const ANNOTATION = { link: 2, freeText: 3, strikeOut: 12, popup: 16, widget: 20 };
const ENCRYPTED = [4, 5];
const LINE_END_HYPHEN = 2;
const MAX_RULE_THICKNESS = 3;
/** About 250 dpi on A4. */
const SCAN_PIXELS = 3000;

const api = await init({ wasmBinary: Deno.readFileSync(new URL(import.meta.resolve("@embedpdf/pdfium/pdfium.wasm"))) });
api.PDFiumExt_Init();
const { malloc, free } = api.pdfium.wasmExports;
/** Its views are replaced whenever the memory grows. */
const heap = api.pdfium as unknown as { HEAPU8: Uint8Array; HEAPF32: Float32Array; HEAPF64: Float64Array };
const SCRATCH_BYTES = 256;
/** Where PDFium puts what a call returns. */
const scratch = malloc(SCRATCH_BYTES);

export class Pdf {
  readonly #cleanUp = new DisposableStack();
  readonly #document: number;
  readonly #form: number;
  readonly pageCount: number;

  constructor(bytes: Uint8Array) {
    using opening = new DisposableStack();
    const copy = opening.adopt(malloc(bytes.length), free);
    heap.HEAPU8.set(bytes, copy);
    this.#document = opening.adopt(api.FPDF_LoadMemDocument(copy, bytes.length, ""), api.FPDF_CloseDocument);
    if (!this.#document) {
      if (!ENCRYPTED.includes(api.FPDF_GetLastError())) throw new Error("PDFium cannot open it");
      throw unreadable("The file is encrypted; save a copy without a password");
    }
    const formInfo = opening.adopt(api.PDFiumExt_OpenFormFillInfo(), api.PDFiumExt_CloseFormFillInfo);
    this.#form = api.PDFiumExt_InitFormFillEnvironment(this.#document, formInfo);
    opening.adopt(this.#form, api.PDFiumExt_ExitFormFillEnvironment);
    this.pageCount = api.FPDF_GetPageCount(this.#document);
    this.#cleanUp.use(opening.move());
  }

  get embeddedFiles(): number {
    return api.FPDFDoc_GetAttachmentCount(this.#document);
  }

  /** Null if the page is damaged. */
  page(index: number): Page | null {
    using cleanUp = new DisposableStack();
    let handle = this.#load(index, cleanUp);
    if (!handle) return null;
    api.FPDF_GetPageBoundingBox(handle, scratch);
    const page: Page = { box: rectangle(), glyphs: [], rules: [], pictures: [], drawings: 0, comments: [] };
    if (readAnnotations(handle, page)) {
      // That makes what was typed into a form part of the page, beside its label.
      api.FPDFPage_Flatten(handle, 0);
      handle = this.#load(index, cleanUp);
    }
    page.glyphs = glyphsOn(cleanUp.adopt(api.FPDFText_LoadPage(handle), api.FPDFText_ClosePage), taggedCells(handle));
    for (let at = 0, count = api.FPDFPage_CountObjects(handle); at < count; at++) {
      readObject(api.FPDFPage_GetObject(handle, at), [1, 0, 0, 1, 0, 0], page);
    }
    return page;
  }

  /** The page as a PGM picture. */
  photograph(index: number): Uint8Array {
    using cleanUp = new DisposableStack();
    const handle = this.#load(index, cleanUp);
    const sides = [api.FPDF_GetPageWidthF(handle), api.FPDF_GetPageHeightF(handle)];
    // In fours, so that rows need no padding.
    const [width, height] = sides.map((side) => 4 * Math.ceil(side * SCAN_PIXELS / Math.max(...sides) / 4));
    const bitmap = cleanUp.adopt(api.FPDFBitmap_CreateEx(width, height, 1, 0, 0), api.FPDFBitmap_Destroy);
    api.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, 0xffffffff);
    api.FPDF_RenderPageBitmap(bitmap, handle, 0, 0, width, height, 0, 0);
    const pixels = api.FPDFBitmap_GetBuffer(bitmap);
    return Buffer.concat([
      Buffer.from(`P5 ${width} ${height} 255\n`),
      heap.HEAPU8.subarray(pixels, pixels + width * height),
    ]);
  }

  [Symbol.dispose](): void {
    this.#cleanUp.dispose();
  }

  #load(index: number, cleanUp: DisposableStack): number {
    const handle = cleanUp.adopt(api.FPDF_LoadPage(this.#document, index), api.FPDF_ClosePage);
    api.FORM_OnAfterLoadPage(handle, this.#form);
    cleanUp.defer(() => api.FORM_OnBeforeClosePage(handle, this.#form));
    return handle;
  }
}

function floats(count: number): number[] {
  return Array.from(heap.HEAPF32.subarray(scratch / 4, scratch / 4 + count));
}

function rectangle(): Box {
  const [{ HEAPF32: values }, at] = [heap, scratch / 4];
  return { left: values[at], top: -values[at + 1], right: values[at + 2], bottom: -values[at + 3] };
}

/** The cell that holds each piece of marked content. */
function taggedCells(handle: number): Map<number, TaggedCell> {
  const cells = new Map<number, TaggedCell>();
  const visit = (element: number, table: number, row: number, cell?: TaggedCell): void => {
    if (!element) return;
    const length = api.FPDF_StructElement_GetType(element, scratch, SCRATCH_BYTES);
    const type = wideText(scratch, length <= SCRATCH_BYTES ? length : 0);
    if (type === "Table") table = element;
    if (type === "TR") row = element;
    if (type === "TD" || type === "TH") cell = { table, row };
    for (let at = 0, count = api.FPDF_StructElement_CountChildren(element); at < count; at++) {
      const id = cell ? api.FPDF_StructElement_GetChildMarkedContentID(element, at) : -1;
      if (id >= 0) cells.set(id, cell!);
      else visit(api.FPDF_StructElement_GetChildAtIndex(element, at), table, row, cell);
    }
  };
  const tree = api.FPDF_StructTree_GetForPage(handle);
  for (let at = 0; at < api.FPDF_StructTree_CountChildren(tree); at++) {
    visit(api.FPDF_StructTree_GetChildAtIndex(tree, at), 0, 0);
  }
  api.FPDF_StructTree_Close(tree);
  return cells;
}

/** `bytes` counts the closing zero. */
function wideText(address: number, bytes: number): string {
  return Buffer.from(heap.HEAPU8.buffer, address, Math.max(0, bytes - 2)).toString("utf16le");
}

function glyphsOn(textPage: number, cells: Map<number, TaggedCell>): Glyph[] {
  const glyphs: Glyph[] = [];
  const styles = new Map<number, Style>();
  let [afterSpace, lastObject] = [false, 0];
  for (let at = 0, count = api.FPDFText_CountChars(textPage); at < count; at++) {
    const code = api.FPDFText_GetUnicode(textPage, at);
    const text = code === LINE_END_HYPHEN ? "-" : code === 0 || code > 0x10ffff ? "\ufffd" : String.fromCodePoint(code);
    if (text.trim() === "") {
      afterSpace = true;
      continue;
    }
    const object = api.FPDFText_GetTextObject(textPage, at);
    api.FPDFText_GetCharOrigin(textPage, at, scratch, scratch + 8);
    const [x, y] = [heap.HEAPF64[scratch / 8], -heap.HEAPF64[scratch / 8 + 1]];
    const last = glyphs.at(-1);
    // The letters of a ligature come one by one, all in one place.
    if (object === lastObject && last?.x === x && last.y === y) last.text += text;
    else {
      const { size, turn, isSlanted, bold, cell } = styles.getOrInsertComputed(object, () => ({
        ...styleAt(textPage, at),
        cell: cells.get(api.FPDFPageObj_GetMarkedContentID(object)),
      }));
      api.FPDFText_GetLooseCharBox(textPage, at, scratch);
      const { left, top, right, bottom } = rectangle();
      glyphs.push({ text, left, top, right, bottom, x, y, size, turn, isSlanted, bold, cell, afterSpace });
    }
    [afterSpace, lastObject] = [false, object];
  }
  return glyphs;
}

function styleAt(textPage: number, at: number): Style {
  api.FPDFText_GetMatrix(textPage, at, scratch);
  const [a, b, c, d] = floats(4);
  const fontSize = api.FPDFText_GetFontSize(textPage, at);
  const turns = Math.atan2(-b, a) / (Math.PI / 2);
  const turn = (Math.round(turns) + (fontSize < 0 ? 2 : 0)) & 3;
  let size = Math.abs(fontSize * (a * d - b * c)) / Math.hypot(a, b);
  api.FPDFText_GetLooseCharBox(textPage, at, scratch);
  const height = heightOf(turned(rectangle(), turn as Turn));
  // A Type 3 font has units of its own, in which its size says nothing.
  if (!(size > height / 4 && size < height * 20)) size = height || size || 1;
  const length = api.FPDFText_GetFontInfo(textPage, at, scratch, SCRATCH_BYTES, 0);
  const font = length > 0 && length <= SCRATCH_BYTES ? api.pdfium.UTF8ToString(scratch) : "";
  return {
    size,
    turn: turn as Turn,
    isSlanted: Math.abs(turns - Math.round(turns)) > 0.1,
    bold: /bold|black|heavy|demi|-medi\b|cmbx/i.test(font),
  };
}

/** Returns whether any of them shows text of its own. */
function readAnnotations(handle: number, page: Page): boolean {
  let showsText = false;
  for (let at = 0, count = api.FPDFPage_GetAnnotCount(handle); at < count; at++) {
    const annotation = api.FPDFPage_GetAnnot(handle, at);
    const type = api.FPDFAnnot_GetSubtype(annotation);
    if (type === ANNOTATION.widget) showsText = true;
    else if (type !== ANNOTATION.link && type !== ANNOTATION.popup) {
      const text = entryOf(annotation, "Contents");
      if (text.trim() !== "") page.comments.push(comment(text, entryOf(annotation, "T")));
    }
    for (let quad = 0; type === ANNOTATION.strikeOut && api.FPDFAnnot_GetAttachmentPoints(annotation, quad, scratch);) {
      const [left, top, right, , , bottom] = floats(6);
      page.rules.push({ left, right, top: -(top + bottom) / 2, bottom: -(top + bottom) / 2 });
      quad++;
    }
    api.FPDFPage_CloseAnnot(annotation);
  }
  return showsText;
}

function entryOf(annotation: number, key: string): string {
  const bytes = api.FPDFAnnot_GetStringValue(annotation, key, 0, 0);
  const buffer = malloc(bytes);
  api.FPDFAnnot_GetStringValue(annotation, key, buffer, bytes);
  const text = wideText(buffer, bytes);
  free(buffer);
  return text;
}

function readObject(object: number, outer: Matrix, page: Page): void {
  const type = api.FPDFPageObj_GetType(object);
  if (type !== OBJECT.path && type !== OBJECT.image && type !== OBJECT.form) return;
  api.FPDFPageObj_GetMatrix(object, scratch);
  const matrix = product(floats(6), outer);
  if (type === OBJECT.path) readPath(object, matrix, page);
  else if (type === OBJECT.image) {
    const box = around([pointAt(0, 0, matrix), pointAt(1, 1, matrix)]);
    (isThin(box) ? page.rules : page.pictures).push(box);
  } else {
    for (let at = 0, count = api.FPDFFormObj_CountObjects(object); at < count; at++) {
      readObject(api.FPDFFormObj_GetObject(object, at), matrix, page);
    }
  }
}

/** A rule is drawn as a straight stroke or as a thin filled shape. */
function readPath(path: number, matrix: Matrix, page: Page): void {
  api.FPDFPath_GetDrawMode(path, scratch, scratch + 4);
  const isStroked = heap.HEAPU8[scratch + 4] !== 0;
  let shape: Box[] = [];
  const addRule = (box: Box): unknown => isThin(box) && page.rules.push(box);
  for (let at = 0, count = api.FPDFPath_CountSegments(path); at <= count; at++) {
    const segment = api.FPDFPath_GetPathSegment(path, at);
    const type = at < count ? api.FPDFPathSegment_GetType(segment) : SEGMENT.move;
    if (type === SEGMENT.curve) page.drawings++;
    if (type === SEGMENT.move) {
      if (!isStroked && shape.length > 0) addRule(around(shape));
      shape = [];
    }
    api.FPDFPathSegment_GetPoint(segment, scratch, scratch + 4);
    shape.push(pointAt(heap.HEAPF32[scratch / 4], heap.HEAPF32[scratch / 4 + 1], matrix));
    if (isStroked && type === SEGMENT.line) addRule(around(shape.slice(-2)));
    if (isStroked && api.FPDFPathSegment_GetClose(segment)) addRule(around([shape[0], shape.at(-1)!]));
  }
}

function isThin(box: Box): boolean {
  const [width, height] = [widthOf(box), heightOf(box)];
  return Math.min(width, height) <= MAX_RULE_THICKNESS && Math.max(width, height) > MAX_RULE_THICKNESS;
}

function pointAt(x: number, y: number, [a, b, c, d, e, f]: Matrix): Box {
  const [left, top] = [a * x + c * y + e, -(b * x + d * y + f)];
  return { left, top, right: left, bottom: top };
}

function product([a, b, c, d, e, f]: Matrix, [A, B, C, D, E, F]: Matrix): Matrix {
  return [a * A + b * C, a * B + b * D, c * A + d * C, c * B + d * D, e * A + f * C + E, e * B + f * D + F];
}
