import { createProxy } from "sitecanon-next";

export default createProxy({
  // One catch-all page renders the shop, so every path outside these folders is for the rules to judge.
  strictPaths: /^\/(?!api\/|blog\/)/,
  gonePage: "/gone",
});

export const config = { matcher: "/((?!_next/).*)" };
