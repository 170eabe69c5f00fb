// node sitemap.js CSV FOLDER
// npm's sitemap at its fastest: no validation, one stream for each file, 64 KB writes, and gzip level 1.
// It is told that the versions of a page are on neighbouring rows.
import { once } from "node:events";
import { createReadStream, createWriteStream } from "node:fs";
import { Transform } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { ErrorLevel, SitemapStream } from "sitemap";

const [csv, folder] = process.argv.slice(2);
const written = [];
let stream, count = 0;

function buffered() {
  let parts = [], size = 0;
  const take = () => { const data = parts.join(""); parts = []; size = 0; return data; };
  return new Transform({
    writableObjectMode: true,
    transform(part, _, done) { parts.push(part); size += part.length; size > 65536 ? done(null, take()) : done(); },
    flush(done) { done(null, take()); },
  });
}

function write(item) {
  if (count++ % 50000 === 0) {
    stream?.end();
    stream = new SitemapStream({ level: ErrorLevel.SILENT });
    const file = createWriteStream(`${folder}/sitemap-${written.length}.xml.gz`);
    written.push(pipeline(stream, buffered(), createGzip({ level: 1 }), file));
  }
  return stream.write(item);
}

let versions = [];
function writeVersions() {
  const links = versions.map(([url, , lang]) => ({ lang, url }));
  const ready = versions.map(([url, lastmod]) => write({ url, lastmod, links })).at(-1) ?? true;
  versions = [];
  return ready;
}

// The columns of benchmarks/shapes.py.
function post([, slug, lastmod, ...media]) {
  const item = { url: `https://www.example.com/blog/${slug}/`, lastmod };
  if (header.includes("thumbnail_loc")) {
    const [thumbnail_loc, title, description, content_loc, duration] = media;
    item.video = [{ thumbnail_loc, title, description, content_loc, duration: +duration }];
  } else item.img = media.map((url) => ({ url }));
  return item;
}

let rest = "", header, isPosts;
for await (const chunk of createReadStream(csv, "utf8")) {
  const lines = (rest + chunk).split("\n");
  rest = lines.pop();
  for (const line of lines) {
    if (!header) { header = line.split(","); isPosts = header[0] === "id"; continue; }
    const row = line.split(",");
    let ready = true;
    if (isPosts) ready = write(post(row));
    else if (row.length === 2) ready = write({ url: row[0], lastmod: row[1] || undefined });
    else {
      if (versions.length && versions[0][3] !== row[3]) ready = writeVersions();
      versions.push(row);
    }
    if (!ready) await once(stream, "drain");
  }
}
writeVersions();
stream.end();
await Promise.all(written);
