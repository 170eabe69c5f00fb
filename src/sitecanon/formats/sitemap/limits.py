"""What the sitemap protocols allow, and where sitecanon stops reading."""

# sitemaps.org 0.9
MAX_URLS = 50_000
MAX_BYTES = 52_428_800

# Google's extensions
MAX_IMAGES = 1000
MAX_NEWS = 1000
MAX_VIDEO_DESCRIPTION = 2048
MAX_VIDEO_SECONDS = 28_800
MAX_VIDEO_TAGS = 32

# Our own. Passing one is always reported as an error.
READ_BYTES = 256 * 2**20
DOWNLOAD_BYTES = 64 * 2**20
ELEMENT_DEPTH = 64
ENTRY_ELEMENTS = 100_000
INDEX_DEPTH = 3
FILES = 100_000
INPUT_ENTRY_MIB = 4
"""For a build's input. An entry is held in memory whole, and one with 1,000 images takes far less."""
