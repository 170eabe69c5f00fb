"""The fastest Scrapy spider that we could write: python spider.py ADDRESS CONCURRENCY. It prints pages by status.

It reads each page's canonical, robots tag and links, and judges nothing. It keeps its own set of seen links, because
building a Request for each link, as CrawlSpider does, takes many times as long as the rest.
"""

import json
import sys
from collections import Counter

import frostwork
import scrapy
from scrapy.crawler import AsyncCrawlerProcess

QUERIES = ["a::attr(href)", "link[rel=canonical]::attr(href)", "meta[name=robots]::attr(content)"]


class Site(scrapy.Spider):
    name = "site"

    def __init__(self, address, statuses):
        self.start_urls, self.statuses, self.seen, self.pages = [f"{address}/"], statuses, {"/"}, {}

    def parse(self, response):
        self.statuses[response.status] += 1
        links, *tags = frostwork.extract(response.body, QUERIES)
        self.pages[response.url] = tags
        new = set(links) - self.seen
        self.seen |= new
        return [scrapy.Request(response.urljoin(link), dont_filter=True) for link in new]


if __name__ == "__main__":
    address, concurrency = sys.argv[1:]
    statuses = Counter()
    settings = {
        "CONCURRENT_REQUESTS": int(concurrency),
        "CONCURRENT_REQUESTS_PER_DOMAIN": int(concurrency),
        "TWISTED_REACTOR_ENABLED": False,
        "DOWNLOADER_MIDDLEWARES_BASE": {},
        "SPIDER_MIDDLEWARES_BASE": {},
        "EXTENSIONS_BASE": {},
        "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
        "LOG_LEVEL": "ERROR",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }
    process = AsyncCrawlerProcess(settings)
    process.crawl(Site, address, statuses)
    process.start()
    print(json.dumps(statuses))
