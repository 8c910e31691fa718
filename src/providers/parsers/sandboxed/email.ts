import PostalMime, { type Address } from "postal-mime";
import { formatOfMediaType, formatOfName } from "../formats.ts";
import type { Job, Parsed } from "../job.ts";
import { readFragment } from "./html.ts";

const [LF, CR] = [0x0a, 0x0d];

export async function readEmail(job: Job): Promise<Parsed> {
  const { bytes } = job.file;
  // With CR alone between its lines, the whole mail would be taken for one header.
  const mail = await PostalMime.parse(bytes.includes(LF) ? bytes : bytes.map((byte) => byte === CR ? LF : byte));
  if (!mail.from && !mail.to && !mail.subject) throw new Error("It has no mail headers");
  const headers = Object.entries({
    From: named(mail.from && [mail.from]),
    To: named(mail.to),
    Cc: named(mail.cc),
    Date: mail.date,
    Subject: mail.subject,
  }).flatMap(([name, value]) => value ? [`${name}: ${value}`] : []);
  const body = mail.text?.trim() || await readFragment(mail.html ?? "", job);
  return {
    text: `${headers.join("\n")}\n\n${body}`.trim(),
    enclosed: mail.attachments.map(({ content, filename, mimeType }) => ({
      bytes: new Uint8Array(content as ArrayBuffer),
      name: filename,
      format: formatOfName(filename) ?? formatOfMediaType(mimeType) ?? "",
    })),
  };
}

function named(addresses: Address[] = []): string {
  return addresses.flatMap((entry) => entry.group ?? [entry])
    .map(({ name, address }) => name ? `${name} <${address}>` : address).join(", ");
}
