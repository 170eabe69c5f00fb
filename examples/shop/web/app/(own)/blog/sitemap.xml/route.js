// A stand-in for the blog, which has a sitemap of its own. `sitemap.include` names it in the shop's index.
export function GET() {
  const xml = `<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><loc>https://www.example.com/blog/hello</loc></url>
</urlset>
`;
  return new Response(xml, { headers: { "content-type": "application/xml" } });
}
