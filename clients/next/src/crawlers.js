// Crawlers by their own names, and by the custom of giving an address after a plus sign. CUBOT makes phones.
// `sitecanon.web.crawlers` has the same pattern.
const SIGNS = [
  /(?<!cu)bot|crawl|spider|slurp|archiver|\+https?:/,
  /-google|google-|googleother|preview|lighthouse|whatsapp|^sitecanon/,
];
export const CRAWLER = new RegExp(SIGNS.map((signs) => signs.source).join("|"), "i");

/** @param {Request} request */
export function isCrawler(request) {
  return CRAWLER.test(request.headers.get("user-agent") ?? "");
}
