// Uploading a file takes two steps: a key gets a signed permit, and the file is sent with that and no key.

import { z } from "zod";
import { formatOfName } from "../../providers/parsers/formats.ts";
import { isSigned, newObjectKey, signatureOf, uploadSecret } from "../../store/uploads/uploads.ts";
import { EverkeepError } from "../../support/errors.ts";
import { numeric } from "../../support/lenient.ts";
import { atMost } from "../../support/streams.ts";
import { type Call, defineOperation } from "../operation.ts";

const VALID_MS = 15 * 60_000;

/** The input of `uploadObject`, less the file. */
export async function signUpload(
  { services: { database, clock }, grant }: Call,
  fileName: string,
  maxSize: number,
): Promise<Record<"key" | "max_size" | "expires" | "signature", string>> {
  const [key, expires] = [newObjectKey(formatOfName(fileName), grant), clock.now() + VALID_MS];
  const signature = signatureOf(await uploadSecret(database), { key, max_size: maxSize, expires });
  return { key, max_size: String(maxSize), expires: String(expires), signature };
}

export const uploadObject = defineOperation({
  summary: "Send a file, as the form part `file`, to a URL from /object/sign",
  access: "public",
  input: z.object({
    key: z.string().default(""),
    max_size: numeric(z.int()).default(0),
    expires: numeric(z.int()).default(0),
    signature: z.string().default(""),
    file: z.custom<AsyncIterable<Uint8Array>>().meta({ type: "string", format: "binary" }),
  }),
  output: z.object({}),

  async run({ signature, file, ...permit }, { services: { database, clock, uploads } }) {
    if (!isSigned(await uploadSecret(database), permit, signature) || permit.expires < clock.now()) {
      throw new EverkeepError("FORBIDDEN", "The upload's signature is wrong or has expired; sign the file again");
    }
    const { key, max_size } = permit;
    const excess = (): Error =>
      new EverkeepError("PAYLOAD_TOO_LARGE", `This upload may have at most ${max_size} bytes`);
    await uploads.receive(key, atMost(max_size, file, excess));
    return {};
  },
});
