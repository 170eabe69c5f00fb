"""Every URL at once: the rules as SQL, the page table, hreflang clusters, shards and their XML."""
