// The app's own files and routes, and when they outrank a rule.

import { match, rank, segmentsOf, split } from "./patterns.js";

/**
 * @typedef {{ parts: string[], isPage: boolean }} Route
 * @typedef {import("./service.js").Resolved} Resolved
 */

export class AppRoutes {
  #files;
  /** @type {Route[]} In the order in which Next.js tries them. */
  #routes;

  /** @param {Partial<ReturnType<typeof import("./scan.js").scan>>} found */
  constructor({ pages = [], handlers = [], files = [] }) {
    this.#files = new Set(files);
    this.#routes = [
      ...pages.map((pattern) => ({ parts: split(pattern), isPage: true })),
      ...handlers.map((pattern) => ({ parts: split(pattern), isPage: false })),
    ].sort(bySpecificity);
  }

  /**
   * Find the file or route that Next.js chooses for a path without the base path.
   * @param {string} path
   * @returns {Route | undefined}
   */
  find(path) {
    const segments = segmentsOf(path);
    if (this.#files.has(`/${segments.join("/")}`)) return { parts: segments, isPage: false };
    return this.#routes.find((route) => match(route.parts, segments));
  }
}

/**
 * Tell whether a route is plainly no page of the rules: a file, or a handler under a literal folder such as `/api`.
 * @param {Route | undefined} route
 */
export function isResource(route) {
  return Boolean(route && !route.isPage && route.parts.length && isLiteral(route.parts[0]));
}

/**
 * Tell whether a route ends in a literal where the rule has a placeholder, as `/login` does beside `/{slug}`.
 * @param {Route | undefined} route
 * @param {Resolved} decision
 * @param {string} path
 */
export function namesTheEnd(route, decision, path) {
  const end = route?.parts.at(-1);
  const isOpenEnded = decision.captured.length > 0 && decision.captured.at(-1) === segmentsOf(path).at(-1);
  return isOpenEnded && end !== undefined && isLiteral(end);
}

/**
 * Tell whether a route has any literal where the rule has a placeholder, as `/api/[id]` does beside `/{a}/{b}`.
 * @param {Route | undefined} route
 * @param {Resolved} decision
 */
export function namesASegment(route, decision) {
  return Boolean(route?.parts.some((part) => isLiteral(part) && decision.captured.includes(part)));
}

/** @param {string} part */
function isLiteral(part) {
  return rank(part) === 0;
}

/** @param {Route} a @param {Route} b */
function bySpecificity(a, b) {
  const [first, second] = [a, b].map((route) => route.parts.map(rank).join(""));
  return first.localeCompare(second);
}
