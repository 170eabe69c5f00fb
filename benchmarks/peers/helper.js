// node helper.js, in the shop's front end: the median seconds that its proxy takes for a page view.
import { NextRequest, NextResponse } from "next/server.js";
import { createProxy } from "sitecanon-next";

async function median(proxy, path) {
  const times = [];
  for (let n = 0; n < 3000; n++) {
    const request = new NextRequest(`http://localhost${path(n)}`, { headers: { host: "www.example.com" } });
    const started = performance.now();
    const response = await proxy(request);
    times.push(performance.now() - started);
    if (proxy !== bare && !response.headers.has("link")) throw new Error("The page got no decision.");
  }
  return times.sort((a, b) => a - b)[times.length >> 1] / 1000;
}

const [page] = process.argv.slice(2);
const bare = () => NextResponse.next();
const results = {
  "a proxy that does nothing": await median(bare, () => page),
  "the helper, from its cache": await median(createProxy(), () => page),
  "the helper, asking the service": await median(createProxy(), (n) => `${page}?utm_source=${n}`),
};
console.log(JSON.stringify(results));
