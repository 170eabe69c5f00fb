export { getDecision, getMetadata } from "./page.js";
export { createProxy } from "./proxy.js";
