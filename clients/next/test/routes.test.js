// Finding an app's own routes, and choosing among them. It needs no Next.js.

import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { AppRoutes, namesASegment, namesTheEnd } from "../src/app-routes.js";
import { withSitecanon } from "../src/config.js";
import { fill } from "../src/patterns.js";
import { fingerprint, readTags } from "../src/tags.js";

async function routesOf(t, files, config = {}) {
  const dir = mkdtempSync(join(tmpdir(), "app-"));
  t.after(() => rmSync(dir, { recursive: true }));
  for (const file of files) {
    mkdirSync(dirname(join(dir, file)), { recursive: true });
    writeFileSync(join(dir, file), "");
  }
  const { env } = await withSitecanon(config, { dir })();
  return new AppRoutes(JSON.parse(env.SITECANON_ROUTES));
}

const OWN = {
  "src/app/(auth)/login/page.tsx": "/login",
  "src/app/@modal/help/page.js": "/help",
  "src/app/%5Fstatus/route.ts": "/_status",
  "src/app/über/page.tsx": "/%C3%BCber",
  "src/app/favicon.ico": "/favicon.ico",
  "src/app/icon1.tsx": "/icon1",
  "src/app/manifest.ts": "/manifest.webmanifest",
  "src/pages/legacy/index.tsx": "/legacy/",
  "public/0a1B key.txt": "/0a1B%20key.txt",
};
const NOT_ROUTES = {
  "src/app/_parts/page.tsx": "/_parts",
  "src/app/ui/button.tsx": "/ui",
  "src/app/(.)photo/page.tsx": "/(.)photo",
  "src/pages/_app.tsx": "/_app",
};

test("each file convention gives a route that outranks a placeholder", async (t) => {
  const rewrites = async () => ({ afterFiles: [{ source: "/forum" }, { source: "/:any" }] });
  const files = ["src/app/[slug]/page.tsx", ...Object.keys(OWN), ...Object.keys(NOT_ROUTES)];
  const routes = await routesOf(t, files, async () => ({ rewrites }));
  const isOwn = (path) => {
    const captured = [decodeURIComponent(path.replaceAll("/", ""))];
    return namesTheEnd(routes.find(path), { captured }, path);
  };
  for (const path of [...Object.values(OWN), "/forum"]) assert.ok(isOwn(path), path);
  for (const path of [...Object.values(NOT_ROUTES), "/a-post"]) assert.ok(!isOwn(path), path);
});

test("a literal that the rule has too decides nothing", async (t) => {
  const pages = ["[a]/[b]", "[...rest]", "blog/[slug]", "blog/[slug]/edit", "api/[[...path]]"];
  const routes = await routesOf(
    t,
    pages.map((page) => `app/${page}/page.mdx`),
    { pageExtensions: ["mdx"] },
  );
  const judge = (path, ...captured) =>
    [namesASegment, namesTheEnd].map((f) => f(routes.find(path), { captured }, path));
  assert.deepEqual(judge("/blog/tea", "tea"), [false, false]);
  assert.deepEqual(judge("/blog/tea/edit", "tea"), [false, false]);
  assert.deepEqual(judge("/api/tea", "api", "tea"), [true, false]);
  assert.deepEqual(routes.find("/x/y").parts, ["[a]", "[b]"]);
});

test("a folder with no app is named", async (t) => {
  await assert.rejects(routesOf(t, ["README.md"]), /has no app folder/);
});

test("a pattern is filled from params, and a missing one is named", () => {
  assert.equal(fill("/[a]/x/[...b]/", { a: "%C3%BC", b: ["1", "2"] }), "/%C3%BC/x/1/2/");
  assert.equal(fill("/[[...path]]", {}), "/");
  assert.throws(() => fill("/[slug]", {}), /needs the param "slug"/);
});

test("tags read back as the rules gave them", () => {
  const tags = { robots: null, canonical: "https://a.example/", alternates: { de: "https://a.example/b&b's" } };
  const html = `<link rel="canonical" href="https://a.example"/><link rel="alternate" type="text/xml" href="/feed"/>
    <link rel="alternate" hrefLang="de" href="https://a.example/b&amp;b&#x27;s"/>`;
  assert.equal(fingerprint(readTags(html)), fingerprint(tags));
  assert.notEqual(fingerprint(readTags(`${html}<meta name="robots" content="noindex"/>`)), fingerprint(tags));
});
