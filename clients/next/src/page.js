// What pages and layouts call. They read the proxy's decision, and make no request.

import { headers } from "next/headers.js";

import { DECISION_HEADER, decodeDecision } from "./header.js";

/** @type {typeof import("./index.js").getDecision} */
export async function getDecision() {
  return decodeDecision((await headers()).get(DECISION_HEADER));
}

/** @type {typeof import("./index.js").getMetadata} */
export async function getMetadata() {
  const decision = await getDecision();
  if (!decision) return {};
  const { robots, canonical, alternates } = decision.tags;
  return { robots, alternates: { canonical, languages: alternates } };
}
