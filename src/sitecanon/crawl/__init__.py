"""Reading a site's sitemaps and requesting its pages, into the facts of `schema.sql`. It knows no finding."""
