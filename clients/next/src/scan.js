// Finds an app's files and routes in its folder, by the file conventions of Next.js.

import { existsSync, readdirSync, statSync } from "node:fs";
import { join, parse } from "node:path";

const PAGE_EXTENSIONS = ["tsx", "ts", "jsx", "js"];
const ROUTE_GROUP_OR_SLOT = /^\([^.].*\)$|^@/;
const PRIVATE_OR_INTERCEPTING = /^_|^\(\./;
const METADATA_FILE = /^(favicon|robots|sitemap|manifest|(icon|apple-icon|opengraph-image|twitter-image)\d*)$/;
/** @type {Record<string, string>} The name at which a generated metadata file is served. */
const GENERATED = { robots: "robots.txt", sitemap: "sitemap.xml", manifest: "manifest.webmanifest" };

/**
 * List the patterns of the app's pages and other routes, and the paths of its public files.
 * @param {string} dir
 * @param {string[]} extensions
 */
export function scan(dir, extensions = PAGE_EXTENSIONS) {
  const [app, pages] = ["app", "pages"].map((name) => [join(dir, name), join(dir, "src", name)].find(existsSync));
  if (!app) {
    throw new Error(`sitecanon: ${dir} has no app folder. Pass the app's own: withSitecanon(config, { dir }).`);
  }
  const routes = [
    ...walk(app).flatMap((file) => appRoute(file, extensions)),
    ...walk(pages).flatMap((file) => pagesRoute(file, extensions)),
  ];
  return {
    pages: routes.filter((route) => route.isPage).map((route) => route.pattern),
    handlers: routes.filter((route) => !route.isPage).map((route) => route.pattern),
    files: walk(join(dir, "public")).map(pathOf),
  };
}

/**
 * List the files under a folder, each as the segments of its path.
 * @param {string | undefined} folder
 * @returns {string[][]}
 */
function walk(folder) {
  if (!folder || !existsSync(folder)) return [];
  return readdirSync(folder).flatMap((name) => {
    const isFolder = statSync(join(folder, name), { throwIfNoEntry: false })?.isDirectory();
    return isFolder ? walk(join(folder, name)).map((rest) => [name, ...rest]) : [[name]];
  });
}

/** @param {string[]} file @param {string[]} extensions */
function appRoute(file, extensions) {
  const folders = file.slice(0, -1);
  if (folders.some((folder) => PRIVATE_OR_INTERCEPTING.test(folder))) return [];
  const segments = folders.filter((name) => !ROUTE_GROUP_OR_SLOT.test(name)).map((name) => name.replace(/^%5F/i, "_"));
  const name = file[file.length - 1];
  const stem = moduleName(name, extensions);
  if (stem === "page" || stem === "route") return { pattern: pathOf(segments), isPage: stem === "page" };
  if (!METADATA_FILE.test(stem ?? parse(name).name)) return [];
  const served = stem ? (GENERATED[stem] ?? stem) : name;
  return { pattern: pathOf([...segments, served]), isPage: false };
}

/** @param {string[]} file @param {string[]} extensions */
function pagesRoute(file, extensions) {
  const stem = moduleName(file[file.length - 1], extensions);
  if (!stem || stem.startsWith("_")) return [];
  const folders = file.slice(0, -1);
  return { pattern: pathOf(stem === "index" ? folders : [...folders, stem]), isPage: file[0] !== "api" };
}

/**
 * Give a file's name without its extension, if that is one of a module.
 * @param {string} name
 * @param {string[]} extensions
 */
function moduleName(name, extensions) {
  const extension = extensions.find((extension) => name.endsWith(`.${extension}`));
  return extension && name.slice(0, -extension.length - 1);
}

/** @param {string[]} segments */
function pathOf(segments) {
  return `/${segments.join("/")}`;
}
