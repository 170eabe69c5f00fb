// What `withSitecanon` noted about the app. Next.js puts the value in place of this very expression.

/** @type {{ basePath: string, distDir: string }} */
export const BUILD = { basePath: "", distDir: ".next", ...JSON.parse(process.env.SITECANON_BUILD ?? "{}") };
