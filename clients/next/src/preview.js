// A preview deployment: one host that stands for each of the site's, and is never indexed.

const HOST_PARAMETER = "sitecanon-host";

/**
 * Tell whether the deployment or the host is a preview. An unknown host is not enough: a reverse proxy that replaces
 * `Host` would take the real site out of the index.
 * @param {string} host
 * @param {boolean | RegExp} preview
 */
export function isPreview(host, preview = isPreviewDeployment()) {
  return preview instanceof RegExp ? host.search(preview) >= 0 : preview;
}

function isPreviewDeployment() {
  return process.env.VERCEL_ENV === "preview" || ["1", "true"].includes(process.env.SITECANON_PREVIEW ?? "");
}

/**
 * Give the site's host that a visitor chose, by the parameter or by the cookie that it left.
 * @param {import("next/server.js").NextRequest} request
 */
export function chosenHost(request) {
  return new URL(request.url).searchParams.get(HOST_PARAMETER) ?? request.cookies.get(HOST_PARAMETER)?.value;
}

/**
 * Make a preview's response noindex, and remember the host that it shows.
 * @param {Response} response
 * @param {string} host
 */
export function markPreview(response, host) {
  const marked = new Response(response.body, response); // The headers of `Response.redirect()` cannot be changed.
  marked.headers.set("x-robots-tag", "noindex");
  marked.headers.set("cache-control", "no-store"); // One URL shows several hosts' pages.
  marked.headers.append("set-cookie", `${HOST_PARAMETER}=${host}; Path=/; SameSite=Lax`);
  return marked;
}

/**
 * Turn a redirect to one of the site's hosts into one that stays on the preview.
 * @param {URL} target
 * @param {import("./visit.js").Visit} visit
 */
export function withinPreview(target, { request, decision }) {
  if (!decision?.hosts.includes(target.hostname)) return target;
  const local = new URL(request.url);
  local.pathname = target.pathname;
  local.search = target.search;
  local.hash = target.hash;
  if (target.hostname !== decision.host) local.searchParams.append(HOST_PARAMETER, target.hostname);
  return local;
}

/** Tell whether a pair of a query is the parameter that chooses a host. @param {string} pair */
export function choosesHost(pair) {
  return pair.startsWith(`${HOST_PARAMETER}=`);
}
