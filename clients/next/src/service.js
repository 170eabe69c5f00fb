// The client of `sitecanon serve`. No fault of the service leaves this module as an exception.

import { Cache } from "./cache.js";

/**
 * The JSON of `/resolve`. `isStale` marks one that is past its time, and is used because of a fault.
 * @typedef {import("./index.js").Decision & {
 *   matched: boolean, redirect: string | null, file: string | null, headers: Record<string, string>,
 *   headers_alone: Record<string, string>, varies_by_query: boolean, captured: string[],
 *   host: string | null, hosts: string[], isStale?: boolean
 * }} Resolved
 * @typedef {{ decision: Resolved, size: number, freshUntil: number, usableUntil: number }} Entry
 */

// The circuit breaker: while the service hangs, page views should not each wait for it.
const TIMEOUTS_BEFORE_PAUSE = 5;
const PAUSE_MS = 2000;
const WARNING_INTERVAL_MS = 10_000;
// Next.js neither caches such a request nor takes it for a reason to render the page on demand.
const UNTRACKED = /** @type {RequestInit} */ ({ next: { internal: true } });

class ServiceError extends Error {}

export class Service {
  /** Why the last request that failed did so. */
  lastFault = "";
  #url;
  #timeout;
  /** @type {Record<string, string>} */
  #authorization;
  /** @type {Cache<Entry>} */
  #cache;
  /** @type {Map<string, Promise<Resolved | null>>} */
  #pending = new Map();
  #timeouts = 0;
  #pausedUntil = 0;
  #quietUntil = 0;

  /** @param {import("./index.js").ServiceOptions} options */
  constructor({ url, token = process.env.SITECANON_TOKEN, timeout = 1000, cacheSize = 16e6 } = {}) {
    this.#url = (url || process.env.SITECANON_URL || "http://127.0.0.1:8000").replace(/\/+$/, "");
    this.#authorization = token?.trim() ? { authorization: `Bearer ${token.trim()}` } : {};
    this.#timeout = timeout;
    this.#cache = new Cache(cacheSize);
  }

  /**
   * The decision for an absolute URL. During a fault it is the last good one, or else null.
   * @param {string} url
   */
  async resolve(url) {
    const cached = this.#cache.get(url);
    if (cached && performance.now() < cached.freshUntil) return cached.decision;
    const decision = await this.resolveAfresh(url);
    if (decision) return decision;
    return cached && performance.now() < cached.usableUntil ? { ...cached.decision, isStale: true } : null;
  }

  /**
   * The decision for an absolute URL as the service gives it now, or null during a fault.
   * @param {string} url
   */
  resolveAfresh(url) {
    let pending = this.#pending.get(url);
    if (!pending) {
      pending = this.#refresh(url).finally(() => this.#pending.delete(url));
      this.#pending.set(url, pending);
    }
    return pending;
  }

  /**
   * The URLs that the live release lists, or null during a fault.
   * @param {import("./index.js").StaticParamsOptions} options
   * @returns {Promise<string[] | null>}
   */
  pages({ section = "", limit }) {
    const query = new URLSearchParams({ section });
    if (limit !== undefined) query.set("limit", String(limit));
    return this.#request(`/pages?${query}`, { headers: this.#authorization }, [200, 400, 503], async (response) => {
      const { urls, error } = await response.json();
      if (!urls) throw new ServiceError(error);
      return urls;
    });
  }

  /**
   * The response for a decision's `file`, or null during a fault. The timeout does not cover its body.
   * @param {string} address
   * @param {RequestInit} init
   */
  file(address, init) {
    return this.#request(address, init, [200, 304, 404], async (response) => response);
  }

  /** @param {string} url */
  #refresh(url) {
    const init = { headers: this.#authorization };
    return this.#request(`/resolve?url=${encodeURIComponent(url)}`, init, [200], async (response) => {
      const text = await response.text();
      /** @type {Resolved} */
      const decision = JSON.parse(text);
      if (!decision.tags || !decision.headers) throw new ServiceError("the response is not a decision");
      if (!decision.captured) throw new ServiceError("the service is older than this client; upgrade it");
      if (decision.status >= 500 && !decision.file) throw new ServiceError("a source fails; see the service's log");
      const control = response.headers.get("cache-control") ?? "";
      const freshUntil = performance.now() + milliseconds(/\bmax-age=(\d+)/, control);
      const usableUntil = freshUntil + milliseconds(/\bstale-if-error=(\d+)/, control);
      this.#cache.set(url, { decision, size: url.length + text.length, freshUntil, usableUntil });
      return decision;
    });
  }

  /**
   * @template Result
   * @param {string} address
   * @param {RequestInit} init
   * @param {number[]} statuses
   * @param {(response: Response) => Promise<Result>} read
   * @returns {Promise<Result | null>}
   */
  async #request(address, init, statuses, read) {
    if (performance.now() < this.#pausedUntil) return null;
    const controller = new AbortController();
    // After a long render, timers run before sockets are read. The second timer lets a waiting response in first.
    let timer = setTimeout(() => (timer = setTimeout(() => controller.abort(), 20)), this.#timeout);
    try {
      const { signal } = controller;
      const response = await fetch(this.#url + address, { ...init, ...UNTRACKED, signal, redirect: "manual" });
      if (statuses.includes(response.status)) return await read(response);
      await response.body?.cancel();
      throw new ServiceError(`status ${response.status}${response.status === 401 ? "; check SITECANON_TOKEN" : ""}`);
    } catch (error) {
      this.#warn(controller.signal.aborted ? `no response in ${this.#timeout} ms` : describe(error));
      return null;
    } finally {
      clearTimeout(timer);
      this.#timeouts = controller.signal.aborted ? this.#timeouts + 1 : 0;
      if (this.#timeouts >= TIMEOUTS_BEFORE_PAUSE) this.#pausedUntil = performance.now() + PAUSE_MS;
    }
  }

  /** @param {string} cause */
  #warn(cause) {
    this.lastFault = cause;
    if (performance.now() < this.#quietUntil) return;
    this.#quietUntil = performance.now() + WARNING_INTERVAL_MS;
    console.warn(`sitecanon: a request to the service failed (${cause}).`);
  }
}

/** @param {RegExp} directive @param {string} cacheControl */
function milliseconds(directive, cacheControl) {
  return 1000 * Number(directive.exec(cacheControl)?.[1] ?? 0);
}

/**
 * Name a fault without the message of `fetch`, which may quote the token or a visitor's query.
 * @param {any} error
 */
function describe(error) {
  return error instanceof ServiceError ? error.message : `${error.cause?.code ?? error.name}; check SITECANON_URL`;
}
