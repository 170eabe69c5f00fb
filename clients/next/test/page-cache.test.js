// Bringing a cached page's head up to date, against a stand-in for Next.js on loopback.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import { PageCache } from "../src/page-cache.js";

const TAGS = { robots: null, canonical: "https://www.example.com/tea", alternates: {} };
const MANIFEST = { routes: {}, dynamicRoutes: {}, preview: { previewModeId: "secret" } };

/** A cache whose page a fault has left without tags. It has them after `needed` renders. */
async function afterFault(t, needed) {
  const next = { renders: 0 };
  const server = createServer((request, response) => {
    if (request.headers["x-prerender-revalidate"]) next.renders += 1;
    response.end(next.renders >= needed ? `<link rel="canonical" href="${TAGS.canonical}"/>` : "");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const cache = new PageCache(`http://127.0.0.1:${server.address().port}`, MANIFEST);
  await cache.prepareForFault("/tea", () => {});
  return { cache, next };
}

test("a page is rendered again where the first request shared a render without tags", async (t) => {
  const { cache, next } = await afterFault(t, 2);
  await cache.update("/tea", TAGS);
  assert.equal(next.renders, 2);
  assert.match((await cache.read("/tea")).html, /canonical/);
});

test("a page that never takes tags is not rendered without end", async (t) => {
  const { cache, next } = await afterFault(t, Infinity);
  await cache.update("/tea", TAGS);
  assert.equal(next.renders, 3);
});
