// Uploading a file takes two steps: `sign` gives a URL, and the file is sent there with no key.

import { z } from "zod";
import { formatOfName } from "../../providers/parsers/formats.ts";
import { isSigned, newObjectKey, signatureOf, uploadSecret } from "../../store/uploads/uploads.ts";
import { EverkeepError } from "../../support/errors.ts";
import { numeric } from "../../support/lenient.ts";
import { atMost } from "../../support/streams.ts";
import { defineOperation } from "../operation.ts";

const UPLOAD_PATH = "/object/upload";
const VALID_MS = 15 * 60_000;
const MAX_SIZES = { image: 10 * 2 ** 20, file: 100 * 2 ** 20, video: 500 * 2 ** 20 };

/** The dialect's status for each way in which a request is invalid. The first that matches counts. */
const FAILURES: [RegExp, number][] = [
  [/^The body/, 20003],
  [/^Input should be one of.*\.fileType$/, 1002],
  [/^List should have at most/, 1007],
  [/^Value error, a fileId/, 1009],
  [/^/, 2018],
];

const objectSchema = z.object({
  fileId: z.string().min(1).max(1024),
  fileName: z.string().min(1).max(1024),
  fileType: z.enum(["image", "file", "video"]),
});

const signedSchema = objectSchema.extend({
  objectKey: z.string().describe("The `uri` of a content item"),
  objectSignedInfo: z.object({ url: z.string(), fields: z.record(z.string(), z.string()), maxSize: z.int() }),
});

export const signObjects = defineOperation({
  method: "POST",
  path: "/object/sign",
  summary: "Get URLs to upload files to",
  access: "write",
  bare: true,
  input: z.object({
    objectList: z.array(objectSchema).min(1).max(50)
      .refine(
        (objects) => new Set(objects.map(({ fileId }) => fileId)).size === objects.length,
        "Value error, a fileId is repeated",
      ),
  }),
  output: z.object({
    status: z.int().describe("0 on success. The HTTP status is 200 either way"),
    error: z.string(),
    request_id: z.string(),
    result: z.object({ data: z.object({ objectList: z.array(signedSchema) }).nullable() }),
  }),
  reach: () => ({ filtered: true }),

  invalid: ({ message }, { requestId }) => ({
    status: FAILURES.find(([pattern]) => pattern.test(message))![1],
    error: message,
    request_id: requestId,
    result: { data: null },
  }),

  async run(input, { services: { database, clock }, requestId, origin, grant }) {
    const secret = await uploadSecret(database);
    const objectList = input.objectList.map((object) => {
      const key = newObjectKey(formatOfName(object.fileName), grant);
      const permit = { key, max_size: MAX_SIZES[object.fileType], expires: clock.now() + VALID_MS };
      const query = new URLSearchParams({
        key,
        max_size: String(permit.max_size),
        expires: String(permit.expires),
        signature: signatureOf(secret, permit),
      });
      const url = `${origin?.() ?? ""}/api/v2${UPLOAD_PATH}?${query}`;
      return { ...object, objectKey: key, objectSignedInfo: { url, fields: {}, maxSize: permit.max_size } };
    });
    return { status: 0, error: "OK", request_id: requestId, result: { data: { objectList } } };
  },
});

export const uploadObject = defineOperation({
  method: "POST",
  path: UPLOAD_PATH,
  summary: "Send a file, as the form part `file`, to a URL from /object/sign",
  access: "public",
  body: "stream",
  input: z.object({
    key: z.string().default(""),
    max_size: numeric(z.int()).default(0),
    expires: numeric(z.int()).default(0),
    signature: z.string().default(""),
    file: z.custom<AsyncIterable<Uint8Array>>().meta({ type: "string", format: "binary" }),
  }),
  output: z.object({}),
  status: 204,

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
