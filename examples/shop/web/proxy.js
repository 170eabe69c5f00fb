import { createProxy } from "sitecanon-next";

export default createProxy({
  hostSegment: true,
  // One catch-all page renders the shop, so every path outside the API is for the rules to judge.
  strictPaths: /^\/(?!api\/)/,
  gonePage: "/gone",
  preview: /\.preview\.example\.com$/,
});

export const config = { matcher: ["/", "/((?!_next/).*)"] };
