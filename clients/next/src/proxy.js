// Statuses are settled here, because a cached page, or one with a `loading.js`, sends its 200 before it runs.

import { NextResponse } from "next/server.js";

import { AppRoutes, isResource, namesASegment, namesTheEnd } from "./app-routes.js";
import { isCrawler } from "./crawlers.js";
import {
  addPageHeaders,
  appPath,
  passRequestHeaders,
  reachesTheApp,
  rewrite,
  withCookiesOf,
  withoutBasePath,
} from "./forwarding.js";
import { handOver } from "./handover.js";
import { DECISION_HEADER, encodeDecision } from "./header.js";
import { PageCache } from "./page-cache.js";
import { markPreview } from "./preview.js";
import { gone, notFound, publishedFile, redirect, unavailable } from "./responses.js";
import { Service } from "./service.js";
import { cacheableTags } from "./tags.js";
import { decideVisit } from "./visit.js";

/**
 * @typedef {import("next/server.js").NextRequest} NextRequest
 * @typedef {import("next/server.js").NextFetchEvent} NextFetchEvent
 * @typedef {import("./visit.js").Visit} Visit
 * @typedef {import("./service.js").Resolved} Resolved
 * @typedef {object} Destination Where a request goes unless the rules answer it.
 * @property {Response} response
 * @property {string} path The path in the app, without the base path.
 * @property {import("./app-routes.js").Route | undefined} route
 */

// Only the service knows which paths are published files. While it is down, these must not be the app's 404.
const LIKELY_FILE = /^\/robots\.txt$|sitemap.*\.xml(\.gz)?$/;
const HOST_HEADERS = ["host", "x-forwarded-host"];
const HOST_SEGMENT = "[host]";

/** @type {typeof import("./index.js").createProxy} */
export function createProxy(options = {}) {
  const proxy = new RulesProxy(options);
  return (request, event) => proxy.respond(request, event);
}

class RulesProxy {
  #options;
  #service;
  #routes = new AppRoutes(JSON.parse(process.env.SITECANON_ROUTES ?? "{}"));
  #pageCache = PageCache.open();

  /** @param {import("./index.js").ProxyOptions} options */
  constructor(options) {
    this.#options = options;
    this.#service = new Service(options);
  }

  /** @param {NextRequest} request @param {NextFetchEvent} event */
  async respond(request, event) {
    if (this.#pageCache?.isOwnRequest(request)) return NextResponse.next();
    const wasForged = request.headers.has(DECISION_HEADER);
    request.headers.delete(DECISION_HEADER);
    const isAsset = request.nextUrl.pathname.startsWith("/_next/");
    // A server action renders its page again, so it needs the decision too.
    const isPageView = isRead(request) || request.headers.has("next-action");
    if (isAsset || !(isPageView || this.#options.hostSegment)) {
      const response = await this.#otherProxy(request, event);
      if (wasForged && reachesTheApp(response)) passRequestHeaders(request, response);
      return response;
    }
    const visit = await decideVisit(request, this.#service, this.#options, this.#pageCache);
    const response = await this.#respondToVisit(visit, event);
    return visit.isPreview ? markPreview(response, visit.host) : response;
  }

  /** @param {Visit} visit @param {NextFetchEvent} event */
  async #respondToVisit(visit, event) {
    const { request, decision } = visit;
    if (decision?.file && isRead(request)) return publishedFile(this.#service, decision.file, request);
    if (decision?.status === 200) request.headers.set(DECISION_HEADER, encodeDecision(decision));
    const destination = await this.#destination(visit, event);
    const answer = isRead(request) && (await this.#answer(visit, destination));
    const { response } = destination;
    if (answer) return withCookiesOf(response, answer);
    if (!reachesTheApp(response)) return response;
    passRequestHeaders(request, response, [DECISION_HEADER, ...(visit.isPreview ? HOST_HEADERS : [])]);
    this.#addHeaders(visit, destination);
    await this.#preparePage(visit, destination, event);
    return response;
  }

  /**
   * Find where the other proxy, and then `hostSegment`, send a request.
   * @param {Visit} visit
   * @param {NextFetchEvent} event
   * @returns {Promise<Destination>}
   */
  async #destination(visit, event) {
    const { request } = visit;
    const response = await this.#otherProxy(visit.isPreview ? withHost(request, visit.host) : request, event);
    const path = appPath(request, response);
    const route = this.#routes.find(path);
    const isOutsideSegment = route && route.parts.length > 0 && route.parts[0] !== HOST_SEGMENT;
    if (!this.#options.hostSegment || isOutsideSegment) return { response, path, route };
    const hostPath = `/${visit.host || "localhost"}${path === "/" ? "" : path}`;
    if (reachesTheApp(response)) rewrite(request, response, hostPath);
    return { response, path: hostPath, route: this.#routes.find(hostPath) };
  }

  /** @param {NextRequest} request @param {NextFetchEvent} event */
  async #otherProxy(request, event) {
    const { next } = this.#options;
    if (!next) return NextResponse.next();
    const route = this.#routes.find(withoutBasePath(request, request.url));
    return (await next(request, event, { isResource: isResource(route) })) || NextResponse.next();
  }

  /**
   * Give the response that the rules, or their fault, give in place of the app's, if any.
   * @param {Visit} visit
   * @param {Destination} destination
   */
  #answer(visit, { route }) {
    const { request, path, decision } = visit;
    const { strictPaths, gonePage, failClosed } = this.#options;
    if (!decision) {
      const mustWait = failClosed || isCrawler(request) || LIKELY_FILE.test(path);
      return mustWait && !isResource(route) ? unavailable() : null;
    }
    if (namesTheEnd(route, decision, path)) return null;
    if (decision.redirect) return redirect(visit, decision);
    if (visit.isDraft) return null;
    if (decision.status === 410) return gone(request, gonePage, this.#pageCache);
    if (decision.status !== 404) return null;
    const isStrict = strictPaths && path.search(strictPaths) >= 0;
    return isStrict || (decision.matched && !namesASegment(route, decision)) ? notFound(request) : null;
  }

  /** @param {Visit} visit @param {Destination} destination */
  #addHeaders({ decision, path, isDraft, isPreview }, { response, route, path: inApp }) {
    if (isDraft || isPreview) return addPageHeaders(response, { "x-robots-tag": "noindex" });
    if (!decision && !isResource(route)) response.headers.set("cache-control", "no-store");
    if (decision?.status !== 200 || (isResource(route) && namesTheEnd(route, decision, path))) return;
    const mayBeCached = this.#pageCache?.covers(inApp) ?? true;
    const hasBareHead = mayBeCached && decision.varies_by_query;
    addPageHeaders(response, hasBareHead ? decision.headers_alone : decision.headers);
  }

  /**
   * Bring a cached page's head up to date or, with no decision, see that the page can be served.
   * @param {Visit} visit
   * @param {Destination} destination
   * @param {NextFetchEvent} event
   */
  async #preparePage({ request, host, path, decision, isDraft }, { route, path: inApp }, event) {
    if (route && !route.isPage) return;
    const cache = !isDraft && this.#pageCache?.covers(inApp) ? this.#pageCache : null;
    const paths = [path, request.nextUrl.basePath + inApp]; // A page may name itself by either.
    if (!decision) {
      const allowUntagged = () => handOver(host, paths, null);
      await (cache ? cache.prepareForFault(inApp, allowUntagged) : allowUntagged());
      return;
    }
    handOver(host, paths, decision);
    if (!cache) return;
    const isUntagged = await cache.isUntagged(inApp);
    const mayBeOutdated = isUntagged || !(decision.isStale || request.headers.has("rsc"));
    if (decision.status !== 200 || !mayBeOutdated) return;
    const updated = cache.update(inApp, cacheableTags(decision));
    if (isUntagged || isCrawler(request)) await updated;
    else event.waitUntil(updated);
  }
}

/** @param {Request} request */
function isRead(request) {
  return request.method === "GET" || request.method === "HEAD";
}

/**
 * Show the other proxy the host that a preview stands for.
 * @param {NextRequest} request
 * @param {string} host
 * @returns {NextRequest}
 */
function withHost(request, host) {
  const headers = new Headers(request.headers);
  for (const name of HOST_HEADERS) headers.set(name, host);
  return new Proxy(request, {
    get(target, name) {
      const value = name === "headers" ? headers : Reflect.get(target, name);
      return typeof value === "function" ? value.bind(target) : value;
    },
  });
}
