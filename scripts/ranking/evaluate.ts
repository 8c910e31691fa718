// Measures `recall` with the shipped weights. On the data that they were fitted to, see `fit.ts --validate` too.

import { Command } from "commander";
import { readConversations } from "./conversations.ts";
import { type Answer, printMeasures } from "./measures.ts";
import { openStore, ownerOf } from "./store.ts";

const command = new Command().argument("<data>", "a folder of benchmark files")
  .option("--root <folder>", "keep the store here between runs").parse();

await using store = await openStore(command.opts().root);
const conversations = readConversations(command.args[0]);
await store.remember(conversations);
await store.loadModels();
await printMeasures(conversations, (conversation, request) => {
  const { id: user_id, projectId: project_id } = ownerOf(conversation);
  return store.call<Answer>("recall", { user_id, project_id, ...request });
});
