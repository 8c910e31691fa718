// Documents, slides, sheets, books and HTML. officeparser reads them into one kind of tree and writes it as markdown;
// in between, the tree is given the marks, comments and charts that plain markdown would lose.

import { Buffer } from "node:buffer";
import {
  type CellMetadata,
  type OfficeContentNode as Node,
  type OfficeIssue,
  type OfficeParserAST,
  parseOffice,
  type SupportedFileType,
} from "officeparser";
import { unreadable } from "../formats.ts";
import type { Job, Parsed } from "../job.ts";
import { comment, marked, numbered } from "./markdown.ts";
import { mended } from "./mending.ts";
import {
  bareChart,
  type CellNote,
  cellNotes,
  type ChartData,
  type Place,
  type WordStyle,
  wordStyles,
} from "./office_parts.ts";

export async function readOffice(job: Job): Promise<Parsed> {
  const styles = job.file.format === "docx" ? wordStyles(job) : new Map<string, WordStyle>();
  const document = await parseDocument(mended(job, styles), job);
  const editor = new Editor(document, styles, job);
  const { headers, footers } = document.auxiliary ?? {};
  document.metadata = {};
  document.content = editor.edit([...distinct(headers), ...document.content, ...distinct(footers)]);
  const { value } = await document.to("md", {
    includeFormatting: false,
    generateIds: false,
    includeImages: false,
    ignoreInternalLinks: true,
    mdConfig: { fallbackToHtml: false },
    // Escapes would change what is searched for, and hide credentials from masking.
    onNode: ({ type, text, notes }) => type === "text" && !notes?.length ? text : undefined,
  });
  const leftOut = new Set([...document.warnings.flatMap(lossIn), ...editor.leftOut]);
  return { text: String(value).trim(), leftOut: [...leftOut] };
}

async function parseDocument(bytes: Uint8Array, { file: { format }, maxUnpackedBytes }: Job): Promise<OfficeParserAST> {
  // Any bytes at all parse as RTF.
  const start = new TextDecoder().decode(bytes.subarray(0, 64));
  if (format === "rtf" && !start.includes("{\\rtf")) throw new Error("It has no RTF header");
  const document = await parseOffice(Buffer.from(bytes), {
    fileType: format as SupportedFileType,
    allowRemoteAssets: false,
    ignoreSlideMasters: true,
    ignoreComments: format === "xlsx",
    // Charts are among them.
    extractAttachments: format !== "html",
    decompressionLimits: { maxUncompressedBytes: maxUnpackedBytes },
  }).catch((error) => {
    throw explained(error.officeIssue?.code ?? "", maxUnpackedBytes) ?? error;
  });
  // These do not say what was cut.
  if (document.warnings.some(({ code }) => code.endsWith("LIMIT_EXCEEDED"))) {
    throw unreadable("Only part of the file could be read; split it, or save it again");
  }
  return document;
}

function explained(code: string, maxUnpackedBytes: number): Error | undefined {
  if (/PASSWORD|CRYPT/.test(code)) return unreadable("The file is encrypted; save a copy without a password");
  if (code === "ZIP_SIZE_LIMIT_EXCEEDED") {
    return unreadable(
      `The file unpacks to over ${maxUnpackedBytes} bytes; split it, or raise parsing.max_unpacked_bytes`,
    );
  }
  if (code.endsWith("LIMIT_EXCEEDED")) {
    return unreadable("The file has too many parts or is nested too deeply; split it");
  }
}

function lossIn({ code, details }: OfficeIssue): string | [] {
  const losses: Record<string, string> = {
    CONTENT_PART_NOT_READ: `${details?.part}: ${/encrypted/.test(details?.reason) ? "encrypted" : "not readable"}`,
    ALT_CHUNK_NOT_READ: "an inserted document; save the file again in Word",
    FORMULA_RESULTS_MISSING: `formulas in sheet ${details?.sheet}: saved without their results`,
  };
  return losses[code] ?? [];
}

/** A running header is said once, however many pages repeat it with their number. */
function distinct(margins: Node[] = []): Node[] {
  const byWording = new Map(margins.map((node) => [node.text?.replace(/[\d\s]+/g, ""), node]));
  byWording.delete("");
  return [...byWording.values()].flatMap(({ children = [] }) => children);
}

class Editor {
  readonly #charts: Map<string, ChartData | undefined>;
  readonly #notes: Map<string, CellNote[]>;
  /** The slide of each picture, or 0. */
  readonly #pictures: number[] = [];
  #unreadCharts = 0;
  #slide = 0;

  constructor(
    { attachments, content }: OfficeParserAST,
    private readonly styles: Map<string, WordStyle>,
    private readonly job: Job,
  ) {
    this.#charts = new Map(
      attachments.filter(({ type }) => type === "chart").map(({ name, data, chartData }) => {
        const chart = chartData?.dataSets.some(({ values }) => values.length > 0)
          ? chartData
          : bareChart(Buffer.from(data, "base64").toString(), (...range) => cellsAt(content, ...range));
        return [name, chart.dataSets.some(({ values }) => values.length > 0) ? chart : undefined];
      }),
    );
    this.#notes = job.file.format === "xlsx" ? cellNotes(job) : new Map();
  }

  get leftOut(): string[] {
    const counted = (count: number, noun: string): string[] => count ? [`${count} ${noun}${count > 1 ? "s" : ""}`] : [];
    // A page only points to its pictures.
    const pictures = this.job.file.format === "html" ? [] : this.#pictures;
    return [
      ...pictures[0]
        ? [`pictures on ${numbered("slide", [...new Set(pictures)])}`]
        : counted(pictures.length, "picture"),
      ...counted(this.#unreadCharts, "chart"),
    ];
  }

  edit(nodes: Node[] = []): Node[] {
    return withMarks(nodes).flatMap((node) => this.#edited(node));
  }

  #edited(node: Node): Node[] {
    if (node.type === "slide" || node.type === "page") {
      this.#slide++;
      // They would be parted by rules.
      const notes = (node.notes ?? []).flatMap(({ children = [] }) => children);
      return [...this.edit([...node.children ?? [], ...notes]), ...commentsOn(node).map((text) => paragraph([text]))];
    }
    if (node.type === "sheet") return this.#sheet(node, node.metadata?.sheetName ?? "");
    if (node.type === "table") placeCells(node);
    if (node.type === "image") this.#pictures.push(this.#slide);
    if (node.type === "chart") {
      const chart = this.#charts.get(node.metadata?.attachmentName ?? "");
      if (!chart) this.#unreadCharts++;
      return chart ? chartAsTable(chart) : [];
    }
    const comments = commentsOn(node);
    const notes = node.notes?.map((note) => ({ ...note, children: this.edit(note.children) }));
    if (node.type === "text") {
      return [textNode(node.text ?? ""), ...notes?.length ? [{ ...textNode(""), notes }] : [], ...comments];
    }
    // A chart stands in a paragraph, where a table cannot.
    const { charts = [], inline = [] } = Object.groupBy(
      node.children ?? [],
      ({ type }) => type === "chart" && node.type !== "cell" ? "charts" : "inline",
    );
    const children = node.children || comments.length > 0 ? [...this.edit(inline), ...comments] : undefined;
    return [this.#withHeading({ ...node, children, notes, comments: undefined }), ...this.edit(charts)];
  }

  /** A numbered heading comes as an item of a list. */
  #withHeading(node: Node): Node {
    if (node.type !== "list" && node.type !== "paragraph") return node;
    const { style = "", marker, level: outline } =
      node.metadata as { style?: string; marker?: string; level?: number } ?? {};
    const level = this.styles.get(style)?.level ?? outline;
    if (!level || !node.text?.trim()) return node;
    const number = node.type === "list" && node.metadata?.listType === "ordered"
      ? [textNode(`${marker ?? `${node.metadata.itemIndex + 1}.`} `)]
      : [];
    return { ...node, type: "heading", metadata: { level }, children: [...number, ...node.children ?? []] };
  }

  #sheet({ children = [] }: Node, name: string): Node[] {
    const { rows = [], others = [] } = Object.groupBy(children, ({ type }) => type === "row" ? "rows" : "others");
    const notes = new Map(this.#notes.get(name)?.map((note) => [`${note.row} ${note.col}`, note]));
    for (const cell of rows.flatMap(({ children = [] }) => children)) {
      others.push(...cell.children?.filter(({ type }) => type === "chart") ?? []);
      cell.children = cell.children?.filter(({ type }) => type !== "chart");
      if (cell.type === "cell") showUnit(cell, cell.metadata);
      const place = cell.type === "cell" ? `${cell.metadata?.row} ${cell.metadata?.col}` : "";
      const note = notes.get(place);
      if (note) cell.comments = [{ type: "comment", text: note.text, metadata: { author: note.author } }];
      notes.delete(place);
    }
    return [
      { type: "heading", text: name, metadata: { level: 1 }, children: [textNode(name)] },
      { type: "table", children: this.edit(rows) },
      ...[...notes.values()].map(({ text, author }) => paragraph([textNode(comment(text, author))])),
      ...this.edit(others),
    ];
  }
}

/** Writes strokes and raised text into the words. Editors cut a word into several runs, so like runs are joined first. */
function withMarks(nodes: Node[]): Node[] {
  const marksOf = ({ type, formatting }: Node): string =>
    type === "text"
      ? [formatting?.strikethrough, formatting?.superscript, formatting?.subscript].map(Boolean).join()
      : "";
  const joined: Node[] = [];
  for (const node of nodes) {
    const last = joined.at(-1);
    const goesOn = last?.type === "text" && marksOf(last) === marksOf(node) && !last.notes?.length &&
      !last.comments?.length;
    if (goesOn) joined[joined.length - 1] = { ...node, text: `${last.text ?? ""}${node.text ?? ""}` };
    else joined.push(node);
  }
  return joined.map((node, at) =>
    node.type === "text"
      ? { ...node, text: marked(node.text ?? "", node.formatting ?? {}, joined[at - 1]?.text) }
      : node
  );
}

/** HTML does not say which column a cell is in, and one that spans rows pushes those below it to the right. */
function placeCells({ children: rows = [] }: Node): void {
  const firstFreeRow: number[] = [];
  for (const [row, { children = [] }] of rows.entries()) {
    let col = 0;
    for (const cell of children) {
      if (cell.type !== "cell" || cell.metadata?.col !== undefined) continue;
      while (firstFreeRow[col] > row) col++;
      const { rowSpan = 1, colSpan = 1 } = cell.metadata = { ...cell.metadata, row, col };
      for (const end = col + colSpan; col < end; col++) firstFreeRow[col] = row + rowSpan;
    }
  }
}

/** A format may give a number its meaning: 12.5%, £3.00, a postcode's zeros. One that only rounds is passed over. */
function showUnit({ children: [run] = [] }: Node, { valueType, shownText = "" }: Partial<CellMetadata> = {}): void {
  if (run && valueType === "number" && /[^\d\s.,()E+-]|^0\d/.test(shownText) && /\d/.test(shownText)) {
    run.text = shownText.trim();
  }
}

function commentsOn({ comments = [] }: Node): Node[] {
  const wordsIn = ({ type, text = "", children }: Node): string =>
    children ? `${withMarks(children).map(wordsIn).join("")}${type === "text" ? "" : " "}` : text;
  return comments.map((node) => textNode(` ${comment(wordsIn(node), (node.metadata as { author?: string })?.author)}`));
}

function cellsAt(sheets: Node[], name: string, from: Place, to: Place): string[] {
  const sheet = sheets.find((node) => node.type === "sheet" && node.metadata?.sheetName === name);
  const values: string[] = [];
  for (const cell of sheet?.children?.flatMap(({ children = [] }) => children) ?? []) {
    const { row = -1, col = -1 } = cell.type === "cell" && cell.metadata || {};
    const isIn = row >= from.row && row <= to.row && col >= from.col && col <= to.col;
    if (isIn) values[row - from.row + col - from.col] = cell.text ?? "";
  }
  return Array.from(values, (value = "") => value);
}

/** A row for each category and a column for each series; for points, a row for each. */
function chartAsTable({ title, xAxisTitle = "", yAxisTitle, dataSets, ...chart }: ChartData): Node[] {
  const byPlace = (values: string[], places?: number[]): Map<number, string> =>
    new Map(values.map((value, at) => [places?.[at] ?? at, value]));
  const labels = byPlace(chart.shownLabels ?? chart.labels, chart.labelIndexes);
  const series = dataSets.map(({ shownValues, values, valueIndexes }) => byPlace(shownValues ?? values, valueIndexes));
  const places = [...new Set([labels, ...series].flatMap((values) => [...values.keys()]))].sort((a, b) => a - b);
  const rows = dataSets.some(({ xValues }) => xValues)
    ? [
      ["Series", xAxisTitle || "x", yAxisTitle || "y"],
      ...dataSets.flatMap(({ name = "", xValues = [], xValueIndexes }, at) =>
        [...byPlace(xValues, xValueIndexes)].map(([place, x]) => [name, x, series[at].get(place) ?? ""])
      ),
    ]
    : [
      [xAxisTitle, ...dataSets.map(({ name = "" }) => name)],
      ...places.map((place) => [labels, ...series].map((values) => values.get(place) ?? "")),
    ];
  const cellsOf = (row: string[]): Node[] => row.map((text) => ({ type: "cell", text, children: [textNode(text)] }));
  return [
    paragraph([textNode(`Chart${title ? `: ${title}` : ""}${yAxisTitle ? ` (${yAxisTitle})` : ""}`)]),
    { type: "table", children: rows.map((row) => ({ type: "row", children: cellsOf(row) })) },
  ];
}

function textNode(text: string): Node {
  return { type: "text", text };
}

function paragraph(children: Node[]): Node {
  return { type: "paragraph", children };
}
