// Signing uploads as EverOS Cloud does, with an envelope and statuses of its own.

import { z } from "zod";
import { signUpload } from "../../operations/adding/objects.ts";
import { type Call, defineOperation, withinGrant } from "../../operations/operation.ts";
import type { HttpCall } from "../http/route.ts";

export const UPLOAD_PATH = "/api/v2/object/upload";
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
  summary: "Get URLs to upload files to",
  access: "write",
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
  reach: withinGrant,

  async run(input, call: HttpCall) {
    const objectList = await Array.fromAsync(input.objectList, async (object) => {
      const maxSize = MAX_SIZES[object.fileType];
      const permit = await signUpload(call, object.fileName, maxSize);
      const url = `${call.origin()}${UPLOAD_PATH}?${new URLSearchParams(permit)}`;
      return { ...object, objectKey: permit.key, objectSignedInfo: { url, fields: {}, maxSize } };
    });
    return { status: 0, error: "OK", request_id: call.requestId, result: { data: { objectList } } };
  },
});

export function signingFailure({ message }: Error, { requestId }: Call): z.output<typeof signObjects.output> {
  const [, status] = FAILURES.find(([pattern]) => pattern.test(message))!;
  return { status, error: message, request_id: requestId, result: { data: null } };
}
