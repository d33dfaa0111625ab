// One answer of the API, kept fresh: soon after jobs change, and otherwise now and then.

import { ApiError, call } from "./api.js";
import { redraw } from "./dom.js";

const RETRY_MS = 2000;

// A read is followed by a rest so many times as long, so that a slow cluster is asked less often.
const REST_FACTOR = 4;

/** @template T */
export class Feed {
  /**
   * @param {(signal: AbortSignal) => Promise<T>} read
   * @param {number} changedMs The least time between reads while jobs change.
   * @param {number} quietMs The time between reads while they do not.
   */
  constructor(read, changedMs, quietMs) {
    this.read = read;
    this.changedMs = changedMs;
    this.quietMs = quietMs;
    /** @type {T | undefined} The last good answer, which stays through errors. */
    this.value = undefined;
    /** @type {ApiError | undefined} */
    this.error = undefined;
    /** Whether the present question has yet to be answered. */
    this.loading = true;
    /** @private @type {AbortController | undefined} */
    this.reading = undefined;
    /** @private */
    this.clock = { running: false, changed: false, timer: 0, readAt: -Infinity, tookMs: [0, 0] };
  }

  start() {
    this.clock.running = true;
    this.restart(0);
  }

  stop() {
    this.clock.running = false;
    this.restart(0);
  }

  /** Says that the answer may have changed. */
  touch() {
    if (this.clock.changed) return;
    this.clock.changed = true;
    if (!this.reading && !this.loading) this.plan();
  }

  /** Says that it has changed, and is wanted now. */
  hurry() {
    this.restart(0);
  }

  /** Says that the question has changed. A read that is under way is dropped. */
  ask(delayMs = 0) {
    this.loading = true;
    this.restart(delayMs);
  }

  /** @private @param {number} delayMs */
  restart(delayMs) {
    this.reading?.abort();
    this.reading = undefined;
    clearTimeout(this.clock.timer);
    if (this.clock.running && delayMs < Infinity) {
      this.clock.timer = setTimeout(() => this.refresh(), delayMs);
    }
  }

  /** @private */
  plan() {
    const { changed, readAt, tookMs } = this.clock;
    const usualMs = Math.max(
      changed ? this.changedMs : this.quietMs,
      REST_FACTOR * Math.min(...tookMs),
    );
    this.restart(readAt + (this.error?.passing ? RETRY_MS : usualMs) - performance.now());
  }

  /** @private */
  async refresh() {
    const { signal } = (this.reading = new AbortController());
    const began = performance.now();
    this.clock.changed = false;
    try {
      const value = await this.read(signal);
      if (signal.aborted) return;
      this.value = value;
      this.error = undefined;
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof ApiError)) throw error;
      this.error = error;
    }
    this.loading &&= Boolean(this.error?.passing);
    this.clock.readAt = performance.now();
    // One slow read, as across a restart of the controller, does not count.
    this.clock.tookMs = [this.clock.tookMs[1], this.error ? 0 : this.clock.readAt - began];
    this.plan();
    redraw();
  }
}

/** @returns {Feed<import("./types.js").Queue[]>} */
export function queueFeed(changedMs = 1000, quietMs = 10000) {
  return new Feed(async (signal) => (await call("queues", { signal })).queues, changedMs, quietMs);
}

/** @returns {Feed<import("./types.js").Host[]>} */
export function hostFeed() {
  /** @type {Feed<import("./types.js").Host[]>} */
  const feed = new Feed(
    async (signal) => {
      const { hosts } = await call("hosts", { signal });
      // The list is large at a large site: 10,000 hosts are read every 20 seconds.
      feed.changedMs = Math.max(1000, 2 * hosts.length);
      feed.quietMs = Math.max(10000, feed.changedMs);
      return hosts;
    },
    1000,
    10000,
  );
  return feed;
}
