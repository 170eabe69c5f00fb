import type { NextConfig } from "next";

type Context = [phase: string, context: { defaultConfig: NextConfig }];

export interface ConfigOptions {
  /** The folder that holds `next.config`. Default: the working directory. */
  dir?: string;
}

/** Add the settings that the proxy needs, and tell it the app's own files and routes. Apply it after other plugins. */
export function withSitecanon(
  config?: NextConfig | Promise<NextConfig> | ((...context: Context) => NextConfig | Promise<NextConfig>),
  options?: ConfigOptions,
): (...context: Context) => Promise<NextConfig>;
