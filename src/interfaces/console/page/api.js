// The console is a client like any other, but for a header that keeps its requests out of the apps' traffic.

import { createClient, EverkeepError } from "everkeep/client";

const KEY_ITEM = "everkeep.key";

export class Unreachable extends Error {}

/** The key is kept only as long as the tab. */
export const key = {
  get: () => sessionStorage.getItem(KEY_ITEM),
  /** @param {string} secret */
  set: (secret) => sessionStorage.setItem(KEY_ITEM, secret),
  drop: () => sessionStorage.removeItem(KEY_ITEM),
};

export let requestsSent = 0;

export const api = clientOver(async (request) => {
  const response = await fetch(request);
  // Read here, so that an answer which breaks off counts as none.
  await response.clone().blob();
  return response;
});

/** A client for uploads, since `fetch` cannot say how far one has got. @param {(share: number) => void} onProgress */
export function apiWithProgress(onProgress) {
  return clientOver(async (request) => {
    const [body, upload] = [await request.blob(), new XMLHttpRequest()];
    request.signal.throwIfAborted();
    return await new Promise((resolve, reject) => {
      upload.open(request.method, request.url);
      request.headers.forEach((value, name) => upload.setRequestHeader(name, value));
      upload.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
      upload.onload = () => resolve(new Response(upload.responseText, { status: upload.status }));
      upload.onerror = upload.onabort = reject;
      request.signal.onabort = () => upload.abort();
      upload.send(body);
    });
  });
}

/** @param {(request: Request) => Promise<Response>} send */
function clientOver(send) {
  return createClient({
    baseUrl: location.origin,
    retries: 0,
    fetch(request) {
      requestsSent++;
      request.headers.set("x-everkeep-console", "1");
      if (key.get()) request.headers.set("authorization", `Bearer ${key.get()}`);
      return send(request).catch((cause) => Promise.reject(new Unreachable("The server does not answer", { cause })));
    },
  });
}

/** @param {unknown} error @param {EverkeepError["code"]} code */
export function hasCode(error, code) {
  return error instanceof EverkeepError && error.code === code;
}

/** @type {{ question: string, answer: unknown } | undefined} */
let lastSearch;

/**
 * A search may call a paid model, so a page that keeps itself up to date repeats one only when `question` changes.
 * An answer with notices was made with something missing, and is not kept.
 * @template {{ notices: string[] }} Answer
 * @param {unknown[]} question The request, and whatever tells that the memory has changed.
 * @param {() => Promise<Answer>} search
 */
export async function searchOnce(question, search) {
  const asked = JSON.stringify(question);
  if (lastSearch?.question === asked) return /** @type {Answer} */ (lastSearch.answer);
  const answer = await search();
  if (answer.notices.length === 0) lastSearch = { question: asked, answer };
  return answer;
}

export function forgetSearch() {
  lastSearch = undefined;
}
