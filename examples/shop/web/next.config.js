import { withSitecanon } from "sitecanon-next/config";

export default withSitecanon({
  cacheComponents: true,
  // With it, Next.js 16.5 does not find a prerendered page whose path is not ASCII, and renders it again.
  partialPrefetching: false,
});
