import { api, apiWithProgress } from "../api.js";
import { ask } from "../dialogs.js";
import { h } from "../dom.js";
import { counted, listed, percent, scopeName } from "../format.js";
import { field } from "../parts.js";

/** @param {import("../routing.js").Scope} scope */
export function askForDocument(scope) {
  const stop = new AbortController();
  // Naming it here lets it be called off whether the server has seen none of it, all of it, or has already stored it.
  const doc_id = `d_${
    [...crypto.getRandomValues(new Uint8Array(12))].map((byte) => (byte % 16).toString(16)).join("")
  }`;
  /** @type {number | null} */
  let sent = null;

  ask({
    title: `Add a document to ${scopeName(scope)}`,
    action: "Add",
    content: () => [
      field("File", h("input", { type: "file", name: "file", required: true })),
      field("Title", h("input", { name: "title", placeholder: "The file's name" })),
      sent !== null &&
      (sent < 1
        ? field(`Sending: ${percent(sent)}`, h("progress", { key: "sending", value: sent }))
        : field("Reading it", h("progress"))),
    ],

    async submit({ title }, { element, redraw }) {
      const [file] = /** @type {HTMLInputElement} */ (element.querySelector("[type=file]")).files ?? [];
      /** @param {number} share */
      function onProgress(share) {
        sent = share;
        redraw();
      }
      onProgress(0);
      const { topic_count, left_out = [] } = await apiWithProgress(onProgress)
        .uploadDocument({ ...scope, doc_id, title: title || file.name, file }, stop.signal).finally(() => sent = null);
      return `Added ${counted(topic_count, "topic")}.${left_out.length > 0 ? ` Not read: ${listed(left_out)}.` : ""}`;
    },

    async cancel() {
      stop.abort();
      await api.deleteDocument({ ...scope, doc_id });
      return "Cancelled. Nothing was added.";
    },
  });
}
