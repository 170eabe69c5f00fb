"""From a site's rows to the page table: which pages exist, who owns each URL, and their hreflang sets."""
