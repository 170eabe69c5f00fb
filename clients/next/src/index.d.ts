import type { Metadata } from "next";
import type { NextFetchEvent, NextRequest } from "next/server.js";

/** What the rules say about the requested URL. */
export interface Decision {
  status: number;
  route: string | null;
  locale: string | null;
  /** The number of the page in a paged list, from 1. */
  page: number | null;
  indexable: boolean;
  robots: string | null;
  canonical: string | null;
  /** hreflang code to URL, wherever the rules publish them. */
  alternates: Record<string, string>;
  /** What belongs in the page's head. */
  tags: { robots: string | null; canonical: string | null; alternates: Record<string, string> };
}

export interface ServiceOptions {
  /** The address of `sitecanon serve`. Default: `SITECANON_URL`, or else `http://127.0.0.1:8000`. */
  url?: string;
  /** Default: `SITECANON_TOKEN`. */
  token?: string;
  /** How long a request waits for the service, in milliseconds. Default: 1,000. */
  timeout?: number;
  /** The cache's limit, in characters of URLs and decisions. Default: 16 million. */
  cacheSize?: number;
}

export interface ProxyOptions extends ServiceOptions {
  /** Another proxy, such as next-intl's. Its response is used where the rules do not answer. */
  next?: (request: NextRequest, event: NextFetchEvent, route: RouteFacts) => ProxyResult | Promise<ProxyResult>;
  /** Paths where the app has only the rules' pages. There, a URL that fits no route is 404 too. */
  strictPaths?: RegExp;
  /** The path of the app's page for a 410. Default: a line of text. */
  gonePage?: string;
  /** The host that the visitor requested. Default: the `Host` header. */
  host?: (request: NextRequest) => string | null;
  /** Send each request on to `app/[host]/`, so that Next.js caches a page for each of the site's hosts. */
  hostSegment?: boolean;
  /** Whether this is a preview, or the hosts that are. Default: `SITECANON_PREVIEW=1`, or `VERCEL_ENV=preview`. */
  preview?: boolean | RegExp;
  /** With no decision, give visitors the 503 that crawlers get. */
  failClosed?: boolean;
}

export interface RouteFacts {
  /** Whether the request is for a file in `public/`, or for a route handler under a literal folder such as `/api`. */
  isResource: boolean;
}

type ProxyResult = Response | null | undefined | void;

/** Make the function that `proxy.js` exports. */
export function createProxy(options?: ProxyOptions): (request: NextRequest, event: NextFetchEvent) => Promise<Response>;

/** A page's `params`. `host` chooses among the site's hosts. */
export type Params = Record<string, string | string[] | undefined>;

/**
 * The value for `generateMetadata`. It is empty where the rules have no such page.
 * With the page's path or route pattern, such as `"/blog/[slug]"`, the page can be cached, and a fault throws.
 * With neither, it is for the request's whole URL, and the page is rendered on demand.
 */
export function getMetadata(
  pattern?: string,
  params?: Params | Promise<Params>,
): Promise<Pick<Metadata, "robots" | "alternates">>;

/** The decision, for the arguments of `getMetadata`. It is null where the rules have no such page, and in a fault. */
export function getDecision(pattern?: string, params?: Params | Promise<Params>): Promise<Decision | null>;

export interface StaticParamsOptions {
  /** A section of the sitemap, which by default is the name of a route. Default: all. */
  section?: string;
  /** The most URLs to take. Default: 1,000. */
  limit?: number;
}

/** The value for `generateStaticParams`: the params of the live sitemap's URLs that fit a route pattern. */
export function getStaticParams(pattern: string, options?: StaticParamsOptions): Promise<any[]>;
