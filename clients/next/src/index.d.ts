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
  /** Another proxy, such as next-intl's. It gets each request that the rules do not answer. */
  next?: (request: NextRequest, event: NextFetchEvent) => ProxyResult | Promise<ProxyResult>;
  /** Paths where the app has only the rules' pages. There, a URL that fits no route is 404 too. */
  strictPaths?: RegExp;
  /** The path of the app's page for a 410. Default: a line of text. */
  gonePage?: string;
  /** The host that the visitor requested. Default: the `Host` header. */
  host?: (request: NextRequest) => string | null;
}

type ProxyResult = Response | null | undefined | void;

/** Make the function that `proxy.js` exports. */
export function createProxy(options?: ProxyOptions): (request: NextRequest, event: NextFetchEvent) => Promise<Response>;

/** The value for `generateMetadata`. It is empty where there is no decision. */
export function getMetadata(): Promise<Pick<Metadata, "robots" | "alternates">>;

/** The decision for this request. It is null for a URL that the rules do not know, and during a fault. */
export function getDecision(): Promise<Decision | null>;
