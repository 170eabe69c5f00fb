// The tags of a page's head, as the rules give them and as Next.js wrote them.

/** @typedef {import("./index.js").Decision["tags"]} Tags */

/** @type {Tags} */
export const NO_TAGS = { robots: null, canonical: null, alternates: {} };

const TAG = /<meta name="robots"[^>]*>|<link rel="(?:canonical"|alternate" hrefLang=)[^>]*>/gi;
/** @type {Record<string, string>} What React escapes in an attribute. */
const ENTITIES = { "&amp;": "&", "&quot;": '"', "&#x27;": "'", "&lt;": "<", "&gt;": ">" };

/**
 * Choose the tags for a head that is cached by path. Where a query can change them, they go in headers alone.
 * @param {import("./service.js").Resolved} decision
 */
export function cacheableTags(decision) {
  return decision.varies_by_query ? NO_TAGS : decision.tags;
}

/** Read the tags in a page that Next.js rendered. @param {string} html @returns {Tags} */
export function readTags(html) {
  /** @type {Tags} */
  const tags = { ...NO_TAGS, alternates: {} };
  for (const [tag] of html.matchAll(TAG)) {
    const code = attribute(tag, "hreflang");
    if (code) tags.alternates[code] = attribute(tag, "href");
    else if (attribute(tag, "rel")) tags.canonical = attribute(tag, "href");
    else tags.robots = attribute(tag, "content");
  }
  return tags;
}

/** Spell tags so that equal ones give equal text. Next.js may drop the slash of a home page. @param {Tags} tags */
export function fingerprint({ robots, canonical, alternates }) {
  const links = Object.entries({ canonical, ...alternates }).map(
    ([name, url]) => `${name} ${withRootSlash(url ?? "")}`,
  );
  return [robots ?? "", ...links.sort()].join("\n");
}

/** @param {string} url */
function withRootSlash(url) {
  return url.replace(/^https?:\/\/[^/]*$/, "$&/");
}

/** @param {string} tag @param {string} name */
function attribute(tag, name) {
  const value = new RegExp(` ${name}="([^"]*)"`, "i").exec(tag)?.[1] ?? "";
  return value.replace(/&[#\w]+;/g, (entity) => ENTITIES[entity] ?? entity);
}
