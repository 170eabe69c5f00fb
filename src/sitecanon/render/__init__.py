"""From the page table to a draft release: entries, shards, each host's index, and robots.txt."""
