"""Reading what a site tells crawlers, as Googlebot reads it: a page's HTML, robots directives and robots.txt."""
