// Listens to the stream of job events, only to learn that something has changed.

import { request } from "./api.js";

const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 15000;

/**
 * Calls `changed` for events, and whenever the stream begins or ends, until `signal` aborts. The
 * reads that follow an end are what finds out whether the token or the cluster has gone.
 * @param {AbortSignal} signal
 * @param {() => void} changed
 */
export async function followEvents(signal, changed) {
  let retryMs = FIRST_RETRY_MS;
  while (!signal.aborted) {
    try {
      const response = await request("events", signal);
      const reader = /** @type {ReadableStream<Uint8Array>} */ (response.body).getReader();
      const decoder = new TextDecoder();
      let rest = "";
      for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
        const text = rest + decoder.decode(chunk.value, { stream: true });
        const end = text.lastIndexOf("\n") + 1;
        // Lines that only keep the connection alive are comments.
        if (/^event:/m.test(text.slice(0, end))) changed();
        rest = text.slice(end);
        retryMs = FIRST_RETRY_MS;
      }
    } catch {
      // The feeds report trouble, and go on polling meanwhile.
    }
    if (signal.aborted) return;
    changed();
    await new Promise((resolve) => {
      setTimeout(resolve, retryMs);
    });
    retryMs = Math.min(2 * retryMs, LAST_RETRY_MS);
  }
}
