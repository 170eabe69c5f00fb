export default {
  // Metadata stays in the head. A canonical link that is streamed into the body does not count.
  htmlLimitedBots: /.*/,
  // The rules decide about trailing slashes, and see each URL as it was sent.
  skipTrailingSlashRedirect: true,
  skipProxyUrlNormalize: true,
};
