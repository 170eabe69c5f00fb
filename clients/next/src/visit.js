// One request for a page, and what the rules say about it.

import { draftMode } from "next/headers.js";

import { choosesHost, chosenHost, isPreview } from "./preview.js";

/**
 * @typedef {import("next/server.js").NextRequest} NextRequest
 * @typedef {import("./page-cache.js").PageCache} PageCache
 * @typedef {object} Visit
 * @property {NextRequest} request
 * @property {string} path As it was sent, with the base path.
 * @property {string} host The site's host that it is for or, with no decision, the one that was requested.
 * @property {import("./service.js").Resolved | null} decision
 * @property {boolean} isPreview
 * @property {boolean} isDraft
 */

const HOST = /^[\w.:[\]-]+$/;
const DRAFT_COOKIE = "__prerender_bypass";

/**
 * @param {NextRequest} request
 * @param {import("./service.js").Service} service
 * @param {import("./index.js").ProxyOptions} options
 * @param {PageCache | null} pageCache
 * @returns {Promise<Visit>}
 */
export async function decideVisit(request, service, options, pageCache) {
  const { pathname: path, search } = new URL(request.url); // Its host is the server's own.
  const target = path + publicQuery(search);
  let host = validHost(options.host ? options.host(request) : requestedHost(request, pageCache));
  let decision = await service.resolve(`https://${host}${target}`);

  // A preview's build may be promoted, so the site's own hosts are never previews.
  const isOwnHost = decision?.hosts.includes(hostname(host));
  const preview = !isOwnHost && isPreview(hostname(host), options.preview);
  const chosen = preview && validHost(chosenHost(request));
  if (chosen) {
    host = chosen;
    decision = await service.resolve(`https://${host}${target}`);
  }

  const isDraft = await isInDraftMode(request, pageCache);
  return { request, path, host: decision?.host ?? hostname(host), decision, isPreview: preview, isDraft };
}

/**
 * Give the `Host` header. After a server action's redirect, Next.js requests the new page from its own address, and
 * only `X-Forwarded-Host` has the visitor's.
 * @param {NextRequest} request
 * @param {PageCache | null} pageCache
 */
function requestedHost({ headers }, pageCache) {
  const isFromThisServer = headers.has("rsc") && headers.get("host") === pageCache?.host;
  return headers.get(isFromThisServer ? "x-forwarded-host" : "host");
}

/**
 * Tell whether a request is in draft mode. Under `next start`, a proxy's `draftMode()` does not know the secret.
 * @param {NextRequest} request
 * @param {PageCache | null} pageCache
 */
async function isInDraftMode(request, pageCache) {
  const cookie = request.cookies.get(DRAFT_COOKIE)?.value;
  if (!cookie) return false;
  return pageCache ? pageCache.isDraftCookie(cookie) : (await draftMode()).isEnabled;
}

/** Give the query as the visitor wrote it, without the router's parameter or the preview's. @param {string} search */
function publicQuery(search) {
  const pairs = search.slice(1).split("&");
  const query = pairs.filter((pair) => !/^_rsc(=|$)/.test(pair) && !choosesHost(pair)).join("&");
  return query && `?${query}`;
}

/** @param {string | null | undefined} host */
function validHost(host) {
  return host && HOST.test(host) ? host : "";
}

/** @param {string} host */
function hostname(host) {
  return host.toLowerCase().replace(/\.?(:\d+)?$/, "");
}
