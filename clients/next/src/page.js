// What pages and layouts call. With a path they ask the service, and without one they read the proxy's decision.

import { unstable_cache } from "next/cache.js";
import { draftMode, headers } from "next/headers.js";

import { BUILD } from "./build.js";
import { handedOver } from "./handover.js";
import { DECISION_HEADER, decodeDecision, publicFields } from "./header.js";
import { fill, match, segmentsOf, split } from "./patterns.js";
import { Service } from "./service.js";
import { cacheableTags } from "./tags.js";

/** @typedef {import("./index.js").Params} Params */

const HOST_SEGMENT = /^\/\[host\](?=\/|$)/;
const BUILD_TIMEOUT_MS = 30_000; // A build keeps every core busy, and nobody waits for one page.
const isBuilding = process.env.NEXT_PHASE === "phase-production-build";

const service = new Service({ timeout: isBuilding ? BUILD_TIMEOUT_MS : undefined });
// A page lives no longer than any cache entry that it reads.
const expireSoon = unstable_cache(async () => true, ["sitecanon-no-decision"], { revalidate: 1 });

/** @type {typeof import("./index.js").getDecision} */
export async function getDecision(pattern, params) {
  if (pattern === undefined) return decodeDecision((await headers()).get(DECISION_HEADER));
  const decision = await decidePage(pattern, await params);
  return decision && publicFields(decision);
}

/** @type {typeof import("./index.js").getMetadata} */
export async function getMetadata(pattern, params) {
  if ((await draftMode()).isEnabled) return { robots: "noindex" };
  const tags = pattern === undefined ? (await getDecision())?.tags : await tagsOf(pattern, await params);
  if (!tags) return {};
  return { robots: tags.robots, alternates: { canonical: tags.canonical, languages: tags.alternates } };
}

/** @type {typeof import("./index.js").getStaticParams} */
export async function getStaticParams(pattern, { section, limit } = {}) {
  const urls = await service.pages({ section, limit });
  if (!urls) throw new Error(`sitecanon: no pages could be listed for "${pattern}": ${service.lastFault}.`);
  return urls.map((url) => paramsOf(pattern, url)).filter(Boolean);
}

/** @param {string} pattern @param {string} url */
function paramsOf(pattern, url) {
  const { hostname, pathname } = new URL(url);
  const segments = segmentsOf(pathname).slice(split(BUILD.basePath).length);
  return match(split(pattern), HOST_SEGMENT.test(pattern) ? [hostname, ...segments] : segments);
}

/** @param {string} pattern @param {Params | undefined} params */
async function tagsOf(pattern, params) {
  const decision = await decidePage(pattern, params);
  return decision && cacheableTags(decision);
}

/**
 * Give the decision for a page that the rules know, or null.
 * Throw during a fault, which fails a build and keeps the last good page, unless the proxy has handed a decision over.
 * @param {string} pattern
 * @param {Params} params
 */
async function decidePage(pattern, params = {}) {
  if (!pattern.startsWith("/")) throw new Error(`sitecanon: "${pattern}" must start with a slash, as "/[slug]" does.`);
  const host = params.host ? String(params.host) : "";
  const path = BUILD.basePath + fill(pattern.replace(HOST_SEGMENT, ""), params);
  let decision = await service.resolveAfresh(`https://${host}${path}`);
  // Next.js has one page for a path with its trailing slash and without.
  if (decision?.redirect) decision = await service.resolveAfresh(decision.redirect);
  if (!decision) {
    const last = handedOver(host, path);
    if (last === undefined) throw new Error(`sitecanon: there is no decision for ${path}: ${service.lastFault}.`);
    if (last?.status !== 200) await expireSoon();
    decision = last;
  }
  return decision?.status === 200 ? decision : null;
}
