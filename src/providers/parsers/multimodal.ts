import { Buffer } from "node:buffer";
import { z } from "zod";
import type { ChatModel, ContentPart } from "../models/chat.ts";
import { type Attachment, FORMATS } from "./formats.ts";

const answerSchema = z.object({ text: z.string() });

/** A picture's description or a recording's transcript. `context` is what the sender says about it. */
export async function perceive(model: ChatModel, system: string, file: Attachment, context: string): Promise<string> {
  const [reader, mediaType] = FORMATS[file.format];
  const data = Buffer.from(file.bytes).toString("base64");
  const media: ContentPart = reader === "audio"
    ? { type: "input_audio", input_audio: { data, format: file.format } }
    : { type: "image_url", image_url: { url: `data:${mediaType};base64,${data}` } };
  const { text } = await model.ask({
    name: reader === "audio" ? "transcript" : "picture",
    schema: answerSchema,
    system,
    user: [{ type: "text", text: context }, media],
  });
  return text.trim();
}
