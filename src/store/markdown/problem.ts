import { EverkeepError } from "../../support/errors.ts";

/** Something wrong in a file, for a person to mend. Its message quotes none of the file: it is kept in the catalogue. */
export interface Problem {
  line: number;
  message: string;
  /** The file as a whole cannot be understood, so nothing is written to it. */
  unreadable: boolean;
}

export class UnreadableMemoryError extends EverkeepError {
  override readonly name = "UnreadableMemoryError";

  constructor(path: string, { line, message }: Problem) {
    super("STORAGE_UNAVAILABLE", `Cannot write to ${path}: line ${line}: ${message}; mend the file`, {
      retryAfterMs: 1000,
    });
  }
}

export function isUnreadable(problems: readonly Problem[]): boolean {
  return problems.some(({ unreadable }) => unreadable);
}

export function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf("\n"); at >= 0 && at < offset; at = text.indexOf("\n", at + 1)) line++;
  return line;
}

/** The line on which front matter sets a key. */
export function lineOfKey(text: string, key: string): number {
  return lineAt(text, text.indexOf(`\n${key}:`) + 1);
}
