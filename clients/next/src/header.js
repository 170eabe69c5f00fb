// The request header that carries a decision from the proxy to the page.

export const DECISION_HEADER = "x-sitecanon-decision";

/**
 * Keep the fields that a page may see. The reasons may name what a visitor must not.
 * @param {import("./index.js").Decision} decision
 */
export function publicFields({ status, route, locale, page, indexable, robots, canonical, alternates, tags }) {
  return { status, route, locale, page, indexable, robots, canonical, alternates, tags };
}

/** @param {import("./index.js").Decision} decision */
export function encodeDecision(decision) {
  const json = JSON.stringify(publicFields(decision));
  return json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/**
 * @param {string | null} value
 * @returns {import("./index.js").Decision | null}
 */
export function decodeDecision(value) {
  try {
    const decision = JSON.parse(value ?? "null");
    return decision?.tags ? decision : null;
  } catch {
    return null; // On a path that the proxy's matcher leaves out, the value may be a visitor's.
  }
}
