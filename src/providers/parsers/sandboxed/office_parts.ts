// What officeparser leaves unread in Word and Excel files, taken from their XML.

import { posix } from "node:path";
import { type CheerioAPI, load } from "cheerio";
import { strFromU8, type Unzipped, unzipSync } from "fflate";
import type { OfficeAttachment } from "officeparser";
import type { Job } from "../job.ts";

export type ChartData = NonNullable<OfficeAttachment["chartData"]>;

export interface Place {
  row: number;
  col: number;
}

export interface CellNote extends Place {
  text: string;
  author?: string;
}

/** What Excel writes before a threaded comment, for versions that know only notes. */
const THREAD_NOTICE = /^\[Threaded comment\][^]*?\nComment:/;

export interface WordStyle {
  /** Of a heading; otherwise 0. */
  level: number;
  /** The XML of its automatic numbering. */
  numbering?: string;
  isHidden?: boolean;
}

/** Whether Word's formatting hides text or shows it, if it says. */
export function hides(xml: string): boolean | undefined {
  const [tag] = /<w:vanish\b[^<>]*>/.exec(xml) ?? [];
  return tag ? !/"(?:0|false|off)"/.test(tag) : undefined;
}

/** Word's paragraph styles, with what each inherits. Their ids follow Word's language, and people derive their own. */
export function wordStyles(job: Job): Map<string, WordStyle> {
  const $ = partsOf(job, /^word\/styles\.xml$/)("word/styles.xml");
  const styles = new Map($("w\\:style").toArray().map((style) => [style.attribs["w:styleId"], $(style)]));
  const inherited = (id: string | undefined, name: string, depth = 0): string | undefined => {
    const valueOf = (name: string): string | undefined => styles.get(id!)?.find(`w\\:${name}`).attr("w:val");
    return id && depth < 10 ? valueOf(name) ?? inherited(valueOf("basedOn"), name, depth + 1) : undefined;
  };
  const isHidden = (id: string | undefined, depth = 0): boolean | undefined => {
    const style = depth < 10 ? styles.get(id!) : undefined;
    return style && (hides(style.html() ?? "") ?? isHidden(style.find("w\\:basedOn").attr("w:val"), depth + 1));
  };
  return new Map([...styles.keys()].map((id) => {
    const named = /^heading (\d)$|^title$/i.exec(inherited(id, "name") ?? "");
    const [outline, list, depth] = ["outlineLvl", "numId", "ilvl"].map((name) => Number(inherited(id, name)));
    return [id, {
      // Outline level 9 is body text.
      level: named ? Number(named[1] ?? 1) : outline < 9 ? outline + 1 : 0,
      numbering: list ? `<w:numPr><w:ilvl w:val="${depth || 0}"/><w:numId w:val="${list}"/></w:numPr>` : undefined,
      isHidden: isHidden(id),
    }];
  }));
}

/** A chart that was saved without its figures, as openpyxl saves one. `cellsAt` looks them up in the sheets. */
export function bareChart(xml: string, cellsAt: (sheet: string, from: Place, to: Place) => string[]): ChartData {
  const $ = load(xml.replace(/(<\/?)\w+:/g, "$1"), { xml: true });
  const valuesOf = (reference: string): string[] => {
    const [, sheet, from, to = from] = /^'?(.*?)'?!([$\w]+)(?::([$\w]+))?$/.exec(reference) ?? [];
    return sheet ? cellsAt(sheet.replaceAll("''", "'"), placeOf(from), placeOf(to)) : [];
  };
  const dataSets = $("ser").toArray().map((series) => {
    const [[name], values, xValues] = ["tx", "val, yVal", "xVal"].map((part) =>
      valuesOf($(series).children(part).find("f").text())
    );
    return {
      name: name ?? $(series).find("tx > v").text(),
      values,
      xValues: xValues.length > 0 ? xValues : undefined,
      pointLabels: [],
    };
  });
  const [title, xAxisTitle, yAxisTitle] = ["chart", "catAx", "valAx"].map((part) =>
    $(part).last().children("title").find("t").text()
  );
  return { title, xAxisTitle, yAxisTitle, dataSets, labels: valuesOf($("cat f").first().text()), rawTexts: [] };
}

/** Each sheet's notes, by its name. officeparser misses those on empty cells, and all that openpyxl writes. */
export function cellNotes(job: Job): Map<string, CellNote[]> {
  const part = partsOf(job, /^xl\/(?:workbook\.xml|.*\.rels|.*comment[^/]*\.xml)$/i);
  const targetOf = (source: string, selector: string): string => {
    const { dir, base } = posix.parse(source);
    return posix.resolve("/", dir, part(`${dir}/_rels/${base}.rels`)(selector).attr("Target") ?? "").slice(1);
  };
  return new Map(
    part("xl/workbook.xml")("sheet").toArray().map(({ attribs }) => {
      const sheet = targetOf("xl/workbook.xml", `[Id=${JSON.stringify(attribs["r:id"])}]`);
      const $ = part(targetOf(sheet, "[Type$='/comments']"));
      const authors = $("author").toArray().map((author) => $(author).text());
      const notes = $("comment").toArray().map((note) => {
        const [text, author] = [$(note).find("t").text(), authors[Number(note.attribs.authorId)]];
        return {
          ...placeOf(note.attribs.ref),
          text: text.replace(THREAD_NOTICE, "").replace(`${author}:\n`, ""),
          author: author?.startsWith("tc=") ? undefined : author,
        };
      });
      return [attribs.name, notes];
    }),
  );
}

/** `B2` is row 1 and column 1. */
function placeOf(reference: string): Place {
  const [, letters = "A", row = "1"] = /([A-Z]+)\$?(\d+)/.exec(reference) ?? [];
  return {
    row: Number(row) - 1,
    col: [...letters].reduce((col, letter) => col * 26 + letter.charCodeAt(0) - 64, 0) - 1,
  };
}

/** Opens the parts that `wanted` matches. One that is missing is empty. */
function partsOf(job: Job, wanted: RegExp): (path: string) => CheerioAPI {
  const parts = unpacked(job, wanted);
  const opened = new Map<string, CheerioAPI>();
  return (path) =>
    opened.getOrInsertComputed(path, () => load(parts[path] ? strFromU8(parts[path]) : "", { xml: true }));
}

/** Nothing, of a file that is encrypted or too large: officeparser goes on to say which. */
export function unpacked({ file: { bytes }, maxUnpackedBytes }: Job, wanted: RegExp): Unzipped {
  if (strFromU8(bytes.subarray(0, 2)) !== "PK") return {};
  let room = maxUnpackedBytes;
  const parts = unzipSync(bytes, {
    filter: ({ name, originalSize }) => wanted.test(name) && (room -= originalSize) >= 0,
  });
  return room >= 0 ? parts : {};
}
