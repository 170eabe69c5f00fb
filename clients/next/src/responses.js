// The responses that the proxy gives in place of the app's.

import { NextResponse } from "next/server.js";

import { withinPreview } from "./preview.js";

/** @typedef {import("next/server.js").NextRequest} NextRequest */

const FILE_REQUEST_HEADERS = ["if-none-match", "if-modified-since"];
const FILE_RESPONSE_HEADERS = ["content-type", "etag", "last-modified", "cache-control"];
// Next.js would let a CDN keep a prerendered error page for a year.
const NO_STORE = { "cache-control": "no-store" };
// `next dev` has no such route, and would give it to `/[slug]`. There, a path that is too deep for a route serves.
const NOT_FOUND_PATH = "/_not-found".repeat(process.env.NODE_ENV === "development" ? 10 : 1);

/** @param {import("./visit.js").Visit} visit @param {import("./service.js").Resolved} decision */
export function redirect(visit, decision) {
  const target = new URL(decision.headers.Location, visit.request.url);
  return NextResponse.redirect(visit.isPreview ? withinPreview(target, visit) : target, decision.status);
}

/**
 * @param {NextRequest} request
 * @param {string | undefined} path The app's page for a 410.
 * @param {import("./page-cache.js").PageCache | null} pageCache
 */
export async function gone(request, path, pageCache) {
  if (path && !pageCache?.covers(path)) return errorPage(request, path, 410);
  // After a rewrite, Next.js would send a cached page with its own status, 200.
  const page = path && !request.headers.has("rsc") ? await pageCache?.read(path).catch(() => null) : null;
  if (!page?.ok) return new Response("This page has been removed.\n", { status: 410 });
  return new Response(page.html, { status: 410, headers: { ...NO_STORE, "content-type": "text/html; charset=utf-8" } });
}

/** @param {NextRequest} request */
export function notFound(request) {
  return errorPage(request, NOT_FOUND_PATH, 404);
}

export function unavailable() {
  const headers = { ...NO_STORE, "retry-after": "60" };
  return new Response("This address is not available at the moment.\n", { status: 503, headers });
}

/**
 * @param {import("./service.js").Service} service
 * @param {string} address
 * @param {NextRequest} request
 */
export async function publishedFile(service, address, request) {
  const file = await service.file(address, {
    method: request.method,
    headers: pick(request.headers, FILE_REQUEST_HEADERS),
  });
  if (!file) return unavailable();
  return new Response(file.body, { status: file.status, headers: pick(file.headers, FILE_RESPONSE_HEADERS) });
}

/**
 * Render one of the app's pages with an error status.
 * @param {NextRequest} request
 * @param {string} path
 * @param {number} status
 */
function errorPage(request, path, status) {
  const url = new URL(request.nextUrl.basePath + path, request.url);
  return NextResponse.rewrite(url, { status, headers: NO_STORE, request: { headers: request.headers } });
}

/** @param {Headers} headers @param {string[]} names */
function pick(headers, names) {
  return [...headers].filter(([name]) => names.includes(name));
}
