"""The places that a release is published to: a release folder, a bucket, and a site's own folder."""
