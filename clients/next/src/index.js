export { getDecision, getMetadata, getStaticParams } from "./page.js";
export { createProxy } from "./proxy.js";
