// The pages that a self-hosted Next.js has cached. The proxy reads them, and has them rendered again, by requests to
// its own server: no function of Next.js does either from a proxy.

import { BUILD } from "./build.js";
import { Cache } from "./cache.js";
import { segmentsOf } from "./patterns.js";
import { fingerprint, NO_TAGS, readTags } from "./tags.js";

/**
 * @typedef {import("./tags.js").Tags} Tags
 * @typedef {object} Manifest
 * @property {object} routes
 * @property {Record<string, { routeRegex: string }>} dynamicRoutes
 * @property {{ previewModeId: string }} preview
 */

// Both headers carry the build's secret. The second is the one that `res.revalidate()` sends.
const OWN_REQUEST_HEADER = "x-sitecanon-own-request";
const REVALIDATE_HEADER = "x-prerender-revalidate";
const TIMEOUT_MS = 10_000;
const MAX_RENDERS = 3;
const MAX_CHARACTERS = 16e6;
const NOTHING = fingerprint(NO_TAGS);

export class PageCache {
  #origin;
  #secret;
  #paths;
  #patterns;
  /** @type {Cache<{ wanted: string, size: number, done: Promise<void> }>} The tags that each page was brought to. */
  #updates = new Cache(MAX_CHARACTERS);
  /** @type {Cache<{ size: number }>} The pages that were made without tags during a fault. */
  #untagged = new Cache(MAX_CHARACTERS);
  /** @type {Map<string, Promise<void>>} The pages that are being made ready during a fault. */
  #preparations = new Map();

  /** Open the cache of this server. There is none under `next dev`, or where a platform runs the proxy apart. */
  static open() {
    const origin = process.env.__NEXT_PRIVATE_ORIGIN;
    const fs = process.getBuiltinModule?.("node:fs"); // An import would have the bundler trace the whole project.
    const file = `${process.env.SITECANON_APP_DIR ?? "."}/${BUILD.distDir}/prerender-manifest.json`;
    if (process.env.NODE_ENV !== "production" || !origin || !fs?.existsSync(file)) return null;
    return new PageCache(origin, JSON.parse(fs.readFileSync(file, "utf8")));
  }

  /** @param {string} origin @param {Manifest} manifest */
  constructor(origin, manifest) {
    this.#origin = origin;
    this.#secret = manifest.preview.previewModeId;
    this.#paths = new Set(Object.keys(manifest.routes).map(decoded));
    this.#patterns = Object.values(manifest.dynamicRoutes).map((route) => new RegExp(route.routeRegex));
  }

  /** The host and port at which the server reaches itself. */
  get host() {
    return new URL(this.#origin).host;
  }

  /** @param {Request} request */
  isOwnRequest(request) {
    return request.headers.get(OWN_REQUEST_HEADER) === this.#secret;
  }

  /** Tell whether a value is the cookie of draft mode. @param {string} value */
  isDraftCookie(value) {
    return value === this.#secret;
  }

  /** Tell whether Next.js caches the page at a path of the app, without the base path. @param {string} path */
  covers(path) {
    return this.#paths.has(decoded(path)) || this.#patterns.some((pattern) => pattern.test(path));
  }

  /**
   * Have a page rendered again unless it holds these tags. It is read once for each change of them.
   * @param {string} path
   * @param {Tags} tags
   */
  update(path, tags) {
    const key = decoded(path);
    const wanted = fingerprint(tags);
    const known = this.#updates.get(key);
    if (known?.wanted === wanted) return known.done;
    const done = this.#renderUnless(path, wanted).then(
      () => this.#untagged.delete(key),
      () => this.#updates.delete(key),
    );
    this.#updates.set(key, { wanted, size: key.length + wanted.length, done });
    return done;
  }

  /**
   * See that Next.js can serve a page with no new decision: the last good one, or else one without tags.
   * @param {string} path
   * @param {() => void} allowUntagged Lets the page render without tags.
   */
  prepareForFault(path, allowUntagged) {
    const key = decoded(path);
    if (!this.#preparations.has(key)) {
      const done = this.#keepOrRenderUntagged(path, allowUntagged).finally(() => this.#preparations.delete(key));
      this.#preparations.set(key, done);
    }
    return this.#preparations.get(key);
  }

  /**
   * Tell whether a fault has left a page without tags. This waits for a render that is under way, because Next.js
   * would let the next request share its failure.
   * @param {string} path
   */
  async isUntagged(path) {
    const key = decoded(path);
    await this.#preparations.get(key);
    return Boolean(this.#untagged.get(key));
  }

  /**
   * Read a page as a visitor with no cookies gets it. `isWhole` tells that none of it is rendered on demand.
   * @param {string} path
   */
  async read(path) {
    const response = await this.#request(path, "GET", OWN_REQUEST_HEADER);
    const html = await response.text();
    const isWhole = response.headers.has("x-nextjs-cache") && !response.headers.has("x-nextjs-postponed");
    return { ok: response.ok, html, isWhole, tags: fingerprint(readTags(html)) };
  }

  /** @param {string} path @param {() => void} allowUntagged */
  async #keepOrRenderUntagged(path, allowUntagged) {
    const page = await this.read(path).catch(() => null);
    if (page?.ok && (page.isWhole || page.tags !== NOTHING)) return;
    allowUntagged();
    // The first read may have left a render to fail, which the visitor's request would otherwise share.
    await this.read(path).catch(() => null);
    const key = decoded(path);
    this.#updates.delete(key);
    this.#untagged.set(key, { size: key.length });
  }

  /**
   * A page without tags is read again afterwards, because Next.js may have answered with a render that was under way.
   * @param {string} path
   * @param {string} wanted
   */
  async #renderUnless(path, wanted) {
    for (let renders = 0; renders < MAX_RENDERS; renders += 1) {
      const page = await this.read(path);
      const isUntagged = Boolean(this.#untagged.get(decoded(path)));
      // A page that takes no tags from the rules is left alone: what it was built from may not be on this server.
      const takesNoTags = page.tags === NOTHING && page.ok && !isUntagged;
      if (page.tags === wanted || takesNoTags) return;
      const response = await this.#request(path, "HEAD", REVALIDATE_HEADER);
      if (response.status >= 500) throw new Error(`status ${response.status}`);
      if (!isUntagged) return;
    }
  }

  /** @param {string} path @param {string} method @param {string} header */
  #request(path, method, header) {
    const headers = { [header]: this.#secret, "accept-encoding": "identity" };
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    return fetch(this.#origin + BUILD.basePath + path, { method, headers, signal, redirect: "manual" });
  }
}

/** @param {string} path */
function decoded(path) {
  return `/${segmentsOf(path).join("/")}`;
}
