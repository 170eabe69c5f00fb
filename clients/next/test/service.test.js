// The client of the service, against a stand-in on loopback. It needs no Next.js.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import { decodeDecision, encodeDecision } from "../src/header.js";
import { Service } from "../src/service.js";

const PAGE = { status: 200, tags: {}, headers: {}, captured: [] };
const FRESH = "max-age=60";
const KEPT = "max-age=0, stale-if-error=60";

const json = (decision, cacheControl) => (response) =>
  response.writeHead(200, { "cache-control": cacheControl }).end(JSON.stringify(decision));

/** A service that answers with `stage.respond`, and a client of it. */
async function start(t, respond, options = {}) {
  const stage = { respond, requests: [], warnings: [] };
  const server = createServer((request, response) => {
    stage.requests.push(request);
    stage.respond(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  t.mock.method(console, "warn", (message) => stage.warnings.push(message));
  const url = `http://127.0.0.1:${server.address().port}/`;
  return Object.assign(stage, { service: new Service({ url, token: "", timeout: 30_000, ...options }) });
}

test("requests for one URL share a response for as long as Cache-Control allows", async (t) => {
  const { service, requests } = await start(t, json(PAGE, FRESH), { token: " s3cret\n" });
  const url = "https://a.example/%C3%BC?a=b&c=d+e";
  assert.deepEqual(await Promise.all([service.resolve(url), service.resolve(url)]), [PAGE, PAGE]);
  assert.deepEqual(await service.resolve(url), PAGE);
  assert.equal(requests.length, 1);
  assert.equal(new URL(requests[0].url, "http://service").searchParams.get("url"), url);
  assert.equal(requests[0].headers.authorization, "Bearer s3cret");
});

test("an expired decision is requested again", async (t) => {
  const stage = await start(t, json(PAGE, KEPT));
  await stage.service.resolve("/a");
  stage.respond = json({ ...PAGE, status: 410 }, KEPT);
  assert.equal((await stage.service.resolve("/a")).status, 410);
});

const FAULTS = {
  "a dropped connection": (response) => response.destroy(),
  "a 502": (response) => response.writeHead(502).end(),
  "a 404 from another server": (response) => response.writeHead(404).end(JSON.stringify({ ...PAGE, status: 404 })),
  "a wrong token": (response) => response.writeHead(401).end(),
  "a redirect": (response) => response.writeHead(302, { location: "/elsewhere" }).end(),
  HTML: (response) => response.end("<html>"),
  "other JSON": json({ status: 404 }, FRESH),
  null: json(null, FRESH),
  "a failing source": json({ ...PAGE, status: 500 }, "no-store"),
};
for (const [name, fault] of Object.entries(FAULTS)) {
  test(`after ${name}, the last good decision stands, and there is no other`, async (t) => {
    const stage = await start(t, json(PAGE, KEPT), { token: "s3cret" });
    await stage.service.resolve("/known");
    stage.respond = fault;
    assert.equal(await stage.service.resolve("/unknown?private"), null);
    for (const _ of [1, 2]) assert.deepEqual(await stage.service.resolve("/known"), { ...PAGE, isStale: true });
    assert.equal(stage.warnings.length, 1);
    assert.doesNotMatch(stage.warnings[0], /s3cret|private/);
    stage.respond = json(PAGE, KEPT);
    assert.deepEqual(await stage.service.resolve("/unknown?private"), PAGE);
  });
}

test("a decision without stale-if-error, such as a 404, does not outlast a fault", async (t) => {
  const stage = await start(t, json(PAGE, KEPT));
  await stage.service.resolve("/a");
  stage.respond = json({ ...PAGE, status: 404 }, "max-age=0");
  assert.equal((await stage.service.resolve("/a")).status, 404);
  stage.respond = FAULTS["a 502"];
  assert.equal(await stage.service.resolve("/a"), null);
});

test("a published file is found while a source fails", async (t) => {
  const { service } = await start(t, json({ ...PAGE, status: 500, file: "/robots.txt" }, "no-store"));
  assert.equal((await service.resolve("/robots.txt")).file, "/robots.txt");
});

test("a service that hangs is left alone for a while", async (t) => {
  const stage = await start(t, (response) => response.writeHead(200).write("{"), { timeout: 10 });
  const fetched = t.mock.method(globalThis, "fetch");
  for (let n = 0; n < 20; n++) assert.equal(await stage.service.resolve(`/${n}`), null);
  assert.equal(fetched.mock.callCount(), 5);
  assert.match(stage.warnings[0], /no response in 10 ms/);
  const later = performance.now() + 3000;
  t.mock.method(performance, "now", () => later);
  await stage.service.resolve("/again");
  assert.equal(fetched.mock.callCount(), 6);
});

test("the cache drops its least recently used decisions", async (t) => {
  const size = "/a".length + JSON.stringify(PAGE).length;
  const { service, requests } = await start(t, json(PAGE, FRESH), { cacheSize: 2 * size });
  for (const url of ["/a", "/b", "/a", "/c", "/a", "/b"]) await service.resolve(url);
  assert.deepEqual(
    requests.map((request) => request.url.at(-1)),
    ["a", "b", "c", "b"],
  );
});

test("a token that no header can carry is not logged", async (t) => {
  const { service, warnings } = await start(t, json(PAGE, FRESH), { token: "s3\ncret" });
  assert.equal(await service.resolve("/a"), null);
  assert.doesNotMatch(warnings[0], /cret/);
});

test("a decision crosses a header as ASCII, without its reasons", () => {
  const header = encodeDecision({ ...PAGE, route: "茶🍵\n", reasons: ["private"] });
  assert.match(header, /^[ -~]+$/);
  assert.deepEqual(decodeDecision(header), { status: 200, route: "茶🍵\n", tags: {} });
  for (const forged of [null, "", "{", "1", "{}"]) assert.equal(decodeDecision(forged), null);
});
