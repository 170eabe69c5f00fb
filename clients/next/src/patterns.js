// Route patterns as Next.js writes them, such as `/blog/[slug]` and `/docs/[[...path]]`.

const DYNAMIC = /^\[(\[)?(\.\.\.)?(.+?)\]\]?$/;

/** @typedef {Record<string, string | string[] | undefined>} Params */

/** @param {string} path */
export function split(path) {
  return path.split("/").filter(Boolean);
}

/** Split a path into decoded segments. One with a faulty escape stays as it is. @param {string} path */
export function segmentsOf(path) {
  return split(path).map((segment) => {
    try {
      return decodeURIComponent(segment);
    } catch {
      return segment;
    }
  });
}

/** Rank one segment of a pattern as Next.js does: a literal, `[a]`, `[...a]`, then `[[...a]]`. @param {string} part */
export function rank(part) {
  const [dynamic, optional, rest] = DYNAMIC.exec(part) ?? [];
  return [dynamic, optional, rest].filter(Boolean).length;
}

/**
 * Match decoded segments against a pattern's.
 * @param {string[]} parts
 * @param {string[]} segments
 * @returns {Params | null}
 */
export function match(parts, segments) {
  /** @type {Params} */
  const params = {};
  for (const [index, part] of parts.entries()) {
    const [dynamic, optional, rest, name] = DYNAMIC.exec(part) ?? [];
    if (index >= segments.length && !optional) return null;
    if (rest) return { ...params, [name]: segments.slice(index) };
    if (dynamic) params[name] = segments[index];
    else if (part !== segments[index]) return null;
  }
  return parts.length === segments.length ? params : null;
}

/**
 * Build a path from a pattern and the `params` that Next.js gives a page, which are percent-encoded.
 * @param {string} pattern
 * @param {Params} params
 */
export function fill(pattern, params) {
  const pieces = pattern.split("/").flatMap((part) => {
    const [dynamic, optional, , name] = DYNAMIC.exec(part) ?? [];
    if (!dynamic) return part;
    if (params[name] === undefined && !optional) {
      throw new Error(`sitecanon: "${pattern}" needs the param "${name}". Pass the page's params after the pattern.`);
    }
    return params[name] ?? [];
  });
  return pieces.join("/") || "/";
}
