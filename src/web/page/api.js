// Calls to the API, and the token that they carry.

import { stored } from "./stored.js";

const PATIENCE_MS = 30000;

export const token = stored("sessionStorage", "sluice-token");

export class ApiError extends Error {
  /** @param {number} status 0 if no answer came. @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
    /** Whether the same call may well succeed in a moment. 502 and 504 are a proxy's. */
    this.passing = [0, 429, 502, 503, 504].includes(status);
  }
}

/**
 * Gives a response that succeeded. On 401 it also sends the window an "unauthorized" event.
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {object} [body] Makes it a POST.
 */
export async function request(path, signal, body) {
  const response = await fetch(`api/v1/${path}`, {
    signal,
    cache: "no-store",
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: {
      Authorization: `Bearer ${token.get()}`,
      ...(body && { "Content-Type": "application/json" }),
    },
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => null);
  const error = new ApiError(response.status, answer?.error ?? `HTTP ${response.status}`);
  if (error.status === 401 && !signal.aborted) {
    dispatchEvent(new CustomEvent("unauthorized", { detail: error.message }));
  }
  throw error;
}

/**
 * Gives the answer, or throws an ApiError.
 * @param {string} path
 * @param {{signal?: AbortSignal, body?: object}} [options]
 * @returns {Promise<any>}
 */
export async function call(path, { signal, body } = {}) {
  const control = new AbortController();
  const abort = () => control.abort();
  const timer = setTimeout(abort, PATIENCE_MS);
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  try {
    const response = await request(path, control.signal, body);
    return response.status === 204 ? null : await response.json();
  } catch (error) {
    throw error instanceof ApiError ? error : new ApiError(0, String(error));
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}
