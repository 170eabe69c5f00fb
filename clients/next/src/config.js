// What `next.config` needs: the settings, and the app's own routes for the proxy.

import { CRAWLER } from "./crawlers.js";
import { split } from "./patterns.js";
import { scan } from "./scan.js";

/** @typedef {import("next").NextConfig} NextConfig */

/** @type {typeof import("./config.js").withSitecanon} */
export function withSitecanon(given = {}, { dir = process.cwd() } = {}) {
  return async (...context) => {
    const config = await (typeof given === "function" ? given(...context) : given);
    const routes = scan(dir, config.pageExtensions);
    routes.pages.push(...(await rewrittenPatterns(config)));
    const build = { basePath: config.basePath ?? "", distDir: config.distDir ?? ".next" };
    process.env.SITECANON_APP_DIR = dir; // Not in `env`, because the app may run elsewhere than it was built.
    return {
      ...config,
      // Next.js writes these values into its bundles, so they reach a proxy that has no file system.
      env: { ...config.env, SITECANON_ROUTES: JSON.stringify(routes), SITECANON_BUILD: JSON.stringify(build) },
      htmlLimitedBots: blockingAgents(config),
      // The rules decide about trailing slashes, and see each URL as it was sent.
      skipTrailingSlashRedirect: true,
      skipProxyUrlNormalize: true,
    };
  };
}

/**
 * Choose the user agents whose metadata is never streamed into the body, where a canonical does not count.
 * With Cache Components they are not served prerendered pages, so there it is crawlers alone.
 * @param {NextConfig} config
 */
function blockingAgents({ cacheComponents, htmlLimitedBots }) {
  if (!cacheComponents) return /.*/;
  return htmlLimitedBots ? new RegExp(`${CRAWLER.source}|${htmlLimitedBots.source}`, "i") : CRAWLER;
}

/**
 * Give the sources of the config's rewrites as route patterns, as far as their first parameter.
 * @param {NextConfig} config
 */
async function rewrittenPatterns(config) {
  const rewrites = (await config.rewrites?.()) ?? [];
  const all = Array.isArray(rewrites) ? rewrites : Object.values(rewrites).flat();
  return all.flatMap(({ source }) => {
    const parts = split(source);
    const firstDynamic = parts.findIndex((part) => /[:(]/.test(part));
    if (firstDynamic < 0) return source;
    return firstDynamic > 0 ? `/${parts.slice(0, firstDynamic).join("/")}/[[...rest]]` : [];
  });
}
