import { z } from "zod";
import { projectOf } from "../../../plugin/lib/project.mjs";
import { TranscriptReader } from "../../../plugin/lib/transcript.mjs";
import { type Format, sessionIdOf } from "./format.ts";

const lineSchema = z.looseObject({
  sessionId: z.string().nullish(),
  uuid: z.string().nullish(),
  cwd: z.string().nullish(),
  message: z.looseObject({}).optional().catch(undefined),
});

export const claudeCode: Format = {
  recognises: (record) => "type" in record && !("role" in record),

  reader: ({ userId, modifiedAt, tally, firstSessions }) => {
    const transcript = new TranscriptReader();
    let projectId: string | undefined;
    let sessionId = "";
    return (record) => {
      const line = lineSchema.parse(record);
      const messages = transcript.read(line, modifiedAt);
      if (messages.length === 0) {
        tally.skip("reasoning, subagents or Claude Code's own notes");
        return { sessionId, messages };
      }
      // The session started in the project's folder, wherever it went later.
      projectId ??= line.cwd ? projectOf(line.cwd) : undefined;
      sessionId = line.sessionId ?? (sessionId || sessionIdOf("claude-code", messages[0].message_id, userId));
      // A fork starts with its parent's lines, under its own session's id.
      if (line.uuid && firstSessions.getOrInsert(`${line.uuid} ${line.timestamp}`, sessionId) !== sessionId) {
        tally.skip("copied into a fork from another session");
        return { sessionId, messages: [] };
      }
      return { sessionId, projectId, messages };
    };
  },
};
