// Crawlers by their own names, and by the custom of giving an address after a plus sign. CUBOT makes phones.
// `sitecanon.web.crawlers` has the same pattern.
export const CRAWLER =
  /(?<!cu)bot|crawl|spider|slurp|archiver|\+https?:|-google|google-|googleother|preview|lighthouse|whatsapp|^sitecanon/i;

/** @param {Request} request */
export function isCrawler(request) {
  return CRAWLER.test(request.headers.get("user-agent") ?? "");
}
