// Writes config/whole_words.txt: common words that are one token, after a space, in both of OpenAI's recent encodings.

import { decode } from "gpt-tokenizer/encoding/cl100k_base";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";

/** Tokens are numbered roughly by how common they are. */
const COMMONEST = 70_000;

const words = Array.from({ length: COMMONEST }, (_, token) => decode([token]))
  .filter((text) => /^ [A-Za-z][a-z]+$/.test(text) && countTokens(text) === 1).map((text) => text.trim());
await Deno.writeTextFile(new URL("../../config/whole_words.txt", import.meta.url), words.sort().join("\n"));
