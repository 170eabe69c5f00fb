// A page that cannot reach the service throws, so that Next.js keeps the last good page. A request that the proxy let
// through must not end in that error, so the proxy hands the page its own decision, or null for "render without tags".

import { Cache } from "./cache.js";
import { segmentsOf } from "./patterns.js";

/** @typedef {import("./service.js").Resolved | null} Decision */

const LIFETIME_MS = 30_000;
const MAX_ENTRIES = 4000;
// The proxy and the pages are bundled apart, so they share only globals.
const shared = /** @type {Record<symbol, any>} */ (globalThis);
const KEY = Symbol.for("sitecanon.handover");
shared[KEY] ??= new Cache(MAX_ENTRIES);

/** @type {Cache<{ decision: Decision, size: number, until: number }>} */
const entries = shared[KEY];

/**
 * Leave a decision for a page. Null does not replace a page's tags, which a crawler's request may be about to render.
 * @param {string} host
 * @param {string[]} paths
 * @param {Decision} decision
 */
export function handOver(host, paths, decision) {
  const known = handedOver(host, paths[0]);
  const kept = !decision && known?.status === 200 ? known : decision;
  const entry = { decision: kept, size: 1, until: performance.now() + LIFETIME_MS };
  for (const key of keysOf(host, paths)) entries.set(key, entry);
}

/**
 * Give what was handed over for a page, or undefined.
 * @param {string} host
 * @param {string} path
 */
export function handedOver(host, path) {
  const entry = entries.get(keyOf(host, path));
  return entry && performance.now() < entry.until ? entry.decision : undefined;
}

/** The pages of a site with one host name none. @param {string} host @param {string[]} paths */
function keysOf(host, paths) {
  return paths.flatMap((path) => [keyOf(host, path), keyOf("", path)]);
}

/** @param {string} host @param {string} path */
function keyOf(host, path) {
  return [host, ...segmentsOf(path)].join("/");
}
