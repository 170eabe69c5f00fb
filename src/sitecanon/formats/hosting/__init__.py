"""The files `_redirects` and `_headers`, which Netlify, Cloudflare Pages and other static hosts read."""
