import { decompressRTF } from "@kenjiuno/decompressrtf";
import MsgReader from "@kenjiuno/msgreader";
import PostalMime, { type Address } from "postal-mime";
import { type Attachment, formatOfMediaType, formatOfName } from "../formats.ts";
import type { Job, Parsed } from "../job.ts";
import { readFragment } from "./html.ts";
import { readOffice } from "./office.ts";
import { decodeText } from "./text.ts";

const [LF, CR] = [0x0a, 0x0d];
const MARKS = /<(?:s|del|strike|sup)[\s>]|line-through|vertical-align: ?super/i;
/** The Windows code page of an item that names only the encoding in which it was sent. */
const CODE_PAGES: Record<number, string> = {
  932: "cp932",
  50220: "cp932",
  50221: "cp932",
  936: "cp936",
  949: "cp949",
  950: "cp950",
  1250: "cp1250",
  28592: "cp1250",
  1251: "cp1251",
  20866: "cp1251",
  65001: "utf-8",
};

export async function readEmail(job: Job): Promise<Parsed> {
  const { bytes } = job.file;
  // With CR alone between its lines, the whole mail would be taken for one header.
  const mail = await PostalMime.parse(bytes.includes(LF) ? bytes : bytes.map((byte) => byte === CR ? LF : byte));
  if (!mail.from && !mail.to && !mail.subject) throw new Error("It has no mail headers");
  const headers = {
    From: named(mail.from && [mail.from]),
    To: named(mail.to),
    Cc: named(mail.cc),
    Date: mail.date,
    Subject: mail.subject,
  };
  return {
    text: letter(headers, await bodyOf(mail.text, mail.html, job)),
    enclosed: mail.attachments.map(({ content, filename, mimeType }) =>
      enclosure(new Uint8Array(content as ArrayBuffer), filename, mimeType)
    ),
  };
}

/** A mail or an appointment, as Outlook saves it. */
export async function readOutlookItem(job: Job): Promise<Parsed> {
  const { buffer } = Uint8Array.from(job.file.bytes);
  // Older items are in a code page, which they name.
  const { messageCodepage, internetCodepage, error } = new MsgReader.default(buffer).getFileData();
  if (error) throw new Error(error);
  const reader = new MsgReader.default(buffer);
  reader.parserConfig = {
    ansiEncoding: CODE_PAGES[messageCodepage ?? internetCodepage ?? 0] ?? `cp${messageCodepage ?? 1252}`,
  };
  const item = reader.getFileData();
  if (!item.messageClass && !item.subject && !item.body) throw new Error("It is another kind of compound file");
  const recipients = (kind: string): string =>
    named(
      (item.recipients ?? []).filter(({ recipType = "to" }) => recipType === kind)
        .map(({ name = "", smtpAddress, email = "" }) => ({ name, address: smtpAddress ?? email })),
    );
  const iso = (time?: string): string | undefined => time && new Date(time).toISOString();
  const headers = {
    From: named([{ name: item.senderName ?? "", address: item.senderSmtpAddress ?? item.senderEmail ?? "" }]),
    To: recipients("to"),
    Cc: recipients("cc"),
    Date: iso(item.clientSubmitTime ?? item.messageDeliveryTime),
    Subject: item.subject,
    Start: iso(item.apptStartWhole),
    End: iso(item.apptEndWhole),
    Location: item.apptLocation,
  };
  const html = item.bodyHtml ??
    (item.html && decodeText({ ...job.file, bytes: item.html, charset: `cp${internetCodepage}` }));
  let body = await bodyOf(item.body, html, job);
  if (body === "" && item.compressedRtf) {
    const bytes = Uint8Array.from(decompressRTF([...item.compressedRtf]));
    body = (await readOffice({ ...job, file: { bytes, name: null, format: "rtf" } })).text;
  }
  return {
    text: letter(headers, body),
    enclosed: (item.attachments ?? []).map((attachment) => {
      // One that was attached as a link has no content.
      if (attachment.dataId === undefined && !attachment.innerMsgContent) {
        return enclosure(new Uint8Array(), attachment.name ?? null);
      }
      const { content, fileName } = reader.getAttachment(attachment);
      return enclosure(content, fileName ?? attachment.fileNameShort ?? null, attachment.attachMimeTag);
    }),
  };
}

/** The plain version of a body does not show what was struck out or raised. */
async function bodyOf(text = "", html = "", job: Job): Promise<string> {
  return text.trim() !== "" && !MARKS.test(html) ? text.trim() : await readFragment(html, job);
}

function letter(headers: Record<string, string | undefined>, body: string): string {
  const lines = Object.entries(headers).flatMap(([name, value]) => value ? `${name}: ${value}` : []);
  return `${lines.join("\n")}\n\n${body}`.trim();
}

function enclosure(bytes: Uint8Array, name: string | null, mediaType?: string): Attachment {
  return { bytes, name, format: formatOfName(name) ?? formatOfMediaType(mediaType) ?? "" };
}

function named(addresses: Address[] = []): string {
  return addresses.flatMap((entry) => entry.group ?? [entry])
    .map(({ name, address }) => name && address && name !== address ? `${name} <${address}>` : name || address).join(
      ", ",
    );
}
