// Statuses are settled here, because a page with a `loading.js` has sent its 200 before it runs.

import { NextResponse } from "next/server.js";

import { DECISION_HEADER, encodeDecision } from "./header.js";
import { Service } from "./service.js";

/**
 * @typedef {import("next/server.js").NextRequest} NextRequest
 * @typedef {import("./service.js").Resolved} Resolved
 */

const HOST = /^[\w.:[\]-]+$/;
// Only the service knows which paths are published files. While it is down, these must not be the app's 404.
const LIKELY_FILE = /^\/robots\.txt$|sitemap.*\.xml(\.gz)?$/;
const FILE_REQUEST_HEADERS = ["if-none-match", "if-modified-since"];
const FILE_RESPONSE_HEADERS = ["content-type", "etag", "last-modified", "cache-control"];
// How `NextResponse.next({ request })` and `NextResponse.rewrite` tell Next.js which headers the page gets.
const OVERRIDDEN = "x-middleware-override-headers";
const OVERRIDE = "x-middleware-request-";

/** @type {typeof import("./index.js").createProxy} */
export function createProxy(options = {}) {
  const { next, strictPaths, gonePage, host = (request) => request.headers.get("host") } = options;
  const service = new Service(options);

  /**
   * The response that the rules give without the app, if any.
   * @param {NextRequest} request
   * @param {string} path
   * @param {Resolved | null} decision
   */
  async function answer(request, path, decision) {
    if (!decision) return LIKELY_FILE.test(path) ? unavailable() : null;
    if (decision.file) return forwardFile(service, decision.file, request);
    const { status } = decision;
    if (decision.redirect) return NextResponse.redirect(new URL(decision.headers.Location, request.url), status);
    if (status === 410) {
      return gonePage ? errorPage(request, gonePage, 410) : new Response("This page has been removed.\n", { status });
    }
    const isMissing = status === 404 && (decision.matched || (strictPaths && path.search(strictPaths) >= 0));
    return isMissing ? errorPage(request, "/_not-found", 404) : null;
  }

  return async function proxy(request, event) {
    const { pathname, search } = new URL(request.url);
    const isRead = request.method === "GET" || request.method === "HEAD";
    const isAsset = request.nextUrl.pathname.startsWith("/_next/");
    const wasForged = request.headers.has(DECISION_HEADER);
    request.headers.delete(DECISION_HEADER);

    // A server action renders its page again, so it needs the decision too.
    const isPageView = !isAsset && (isRead || request.headers.has("next-action"));
    const decision = isPageView ? await service.resolve(publicUrl(host(request), pathname, search)) : null;
    const answered = isPageView && isRead && (await answer(request, pathname, decision));
    if (answered) return answered;

    const page = decision?.status === 200 ? decision : null;
    if (page) request.headers.set(DECISION_HEADER, encodeDecision(page));
    const response = (await next?.(request, event)) || NextResponse.next();
    if (!response.headers.has("x-middleware-next") && !response.headers.has("x-middleware-rewrite")) return response;
    if (page || wasForged) passRequestHeaders(request, response);
    if (page) addPageHeaders(page, response);
    return response;
  };
}

/**
 * The URL as the visitor gave it. `request.url` holds the server's own host, and may hold the router's `_rsc`.
 * @param {string | null} host
 * @param {string} path
 * @param {string} search
 */
function publicUrl(host, path, search) {
  const query = search.slice(1).split("&").filter((pair) => !/^_rsc(=|$)/.test(pair)).join("&");
  return `https://${host && HOST.test(host) ? host : ""}${path}${query && "?"}${query}`;
}

/**
 * Render one of the app's pages with an error status.
 * @param {NextRequest} request
 * @param {string} path
 * @param {number} status
 */
function errorPage(request, path, status) {
  const url = new URL(request.nextUrl.basePath + path, request.url);
  return NextResponse.rewrite(url, { status, request: { headers: request.headers } });
}

function unavailable() {
  const headers = { "retry-after": "60", "cache-control": "no-store" };
  return new Response("This file is not available at the moment.\n", { status: 503, headers });
}

/**
 * @param {Service} service
 * @param {string} address
 * @param {NextRequest} request
 */
async function forwardFile(service, address, request) {
  const file = await service.file(address, {
    method: request.method,
    headers: pick(request.headers, FILE_REQUEST_HEADERS),
  });
  if (!file) return unavailable();
  return new Response(file.body, { status: file.status, headers: pick(file.headers, FILE_RESPONSE_HEADERS) });
}

/** @param {Headers} headers @param {string[]} names */
function pick(headers, names) {
  return [...headers].filter(([name]) => names.includes(name));
}

/**
 * Give the page the request's headers as they are now, keeping any changes that the other proxy made.
 * @param {NextRequest} request
 * @param {Response} response
 */
function passRequestHeaders(request, response) {
  const chosen = response.headers.get(OVERRIDDEN)?.split(",");
  const names = new Set(chosen);
  for (const [name, value] of request.headers) {
    if (chosen && name !== DECISION_HEADER) continue;
    response.headers.set(OVERRIDE + name, value);
    names.add(name);
  }
  response.headers.set(OVERRIDDEN, [...names].join(","));
}

/**
 * Add `Link` and `X-Robots-Tag`. The rules' hreflang replaces the other proxy's, which next-intl sends by default.
 * @param {Resolved} page
 * @param {Response} response
 */
function addPageHeaders(page, response) {
  const links = response.headers.get("link")?.split(/,\s*(?=<)/) ?? [];
  response.headers.delete("link");
  for (const link of links) if (!/>.*;\s*hreflang=/i.test(link)) response.headers.append("link", link);
  for (const [name, value] of Object.entries(page.headers)) response.headers.append(name, value);
}
