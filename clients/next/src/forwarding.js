// A proxy's response that hands the request on to the app, and the headers with which it tells Next.js how.

import { DECISION_HEADER } from "./header.js";

const NEXT = "x-middleware-next";
const REWRITE = "x-middleware-rewrite";
// How `NextResponse.next({ request })` and `NextResponse.rewrite` say which headers the page gets.
const OVERRIDDEN = "x-middleware-override-headers";
const OVERRIDE = "x-middleware-request-";

/** @typedef {import("next/server.js").NextRequest} NextRequest */

/** @param {Response} response */
export function reachesTheApp(response) {
  return response.headers.has(NEXT) || response.headers.has(REWRITE);
}

/**
 * Give the path in the app, without the base path, that a response leads to.
 * A redirect counts where it only adds a prefix, such as a locale's. One to a login page does not.
 * @param {NextRequest} request
 * @param {Response} response
 */
export function appPath(request, response) {
  const requested = withoutBasePath(request, request.url);
  const rewrite = response.headers.get(REWRITE);
  if (rewrite) return withoutBasePath(request, rewrite);
  const redirected = withoutBasePath(request, response.headers.get("location") ?? request.url);
  return redirected.endsWith(requested) ? redirected : requested;
}

/**
 * Have the response lead to another path in the app.
 * @param {NextRequest} request
 * @param {Response} response
 * @param {string} path
 */
export function rewrite(request, response, path) {
  const url = new URL(response.headers.get(REWRITE) ?? request.url, request.url);
  url.pathname = request.nextUrl.basePath + path;
  response.headers.delete(NEXT);
  response.headers.set(REWRITE, url.href);
}

/**
 * Give the page the request's headers as they are now, keeping any changes that the other proxy made.
 * @param {NextRequest} request
 * @param {Response} response
 * @param {string[]} kept The headers that the other proxy may not change.
 */
export function passRequestHeaders(request, response, kept = [DECISION_HEADER]) {
  const chosen = response.headers.get(OVERRIDDEN)?.split(",");
  const names = new Set(chosen);
  for (const [name, value] of request.headers) {
    if (chosen && !kept.includes(name)) continue;
    response.headers.set(OVERRIDE + name, value);
    names.add(name);
  }
  response.headers.set(OVERRIDDEN, [...names].join(","));
}

/**
 * Keep the cookies of a response that another replaces. A proxy that renews a session must not lose it.
 * @param {Response} replaced
 * @param {Response} response
 */
export function withCookiesOf(replaced, response) {
  for (const cookie of replaced.headers.getSetCookie()) response.headers.append("set-cookie", cookie);
  return response;
}

/**
 * Add `Link` and `X-Robots-Tag`. The rules' hreflang replaces the other proxy's, which next-intl sends by default.
 * @param {Response} response
 * @param {Record<string, string>} headers
 */
export function addPageHeaders(response, headers) {
  const links = response.headers.get("link")?.split(/,\s*(?=<)/) ?? [];
  response.headers.delete("link");
  for (const link of links) if (!/>.*;\s*hreflang=/i.test(link)) response.headers.append("link", link);
  for (const [name, value] of Object.entries(headers)) response.headers.append(name, value);
}

/** @param {NextRequest} request @param {string} url */
export function withoutBasePath(request, url) {
  const { basePath } = request.nextUrl;
  const { pathname } = new URL(url, request.url);
  return `${pathname}/`.startsWith(`${basePath}/`) ? pathname.slice(basePath.length) || "/" : pathname;
}
