// What passes between the server and the process that parses files.

import type { Attachment } from "./formats.ts";

export interface Job {
  file: Attachment;
  maxUnpackedBytes: number;
  ocr: OcrSettings;
}

export interface OcrSettings {
  /** Joined by `+`, as Tesseract takes them. */
  languages: string;
  /** Empty for the English data that ships with Everkeep. */
  dataFolder: string;
}

export interface Parsed {
  /** Markdown, so that headings and tables survive. */
  text: string;
  /** The pages or parts that `text` lacks, in words for the user. */
  leftOut?: string[];
  /** Files inside it, still to be read. A format that is not known is empty. */
  enclosed?: Attachment[];
}

export interface ParserCalls {
  parse(job: Job): Promise<Parsed>;
  residentBytes(): number;
}
