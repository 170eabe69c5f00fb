"""An invented shop with a few planted faults. `python -m tests.audit.demo_site` renews docs/report.png from it."""

import contextlib
import random
import tempfile
from pathlib import Path

from sitecanon.audit import check_sitemaps
from tests.audit.browser import opened
from tests.audit.writing import NOW, SITE, index, url, urlset, write
from tests.running import ROOT

SECTIONS = {"products": 640, "blog": 310, "categories": 120, "help": 85, "stores": 40}
SHARE = {"en": 1, "de": 0.9, "fr": 0.8, "es": 0.6, "pt-BR": 0.45, "ja": 0.3}


def write_shop(folder):
    chance, entries = random.Random(1), {code: [] for code in SHARE}
    for section, pages in SECTIONS.items():
        for page in range(pages):
            codes = [code for code, share in SHARE.items() if page < pages * share]
            versions = {code: f"{SITE}/{code.lower()}/{section}/{page}/" for code in codes}
            for code, loc in versions.items():
                links, lastmod = dict(versions), f"2026-{chance.choice([1, 2, 2, 3, 3, 3, 4, 4, 5, 5, 5, 5]):02}-14"
                if (section, code) == ("help", "fr"):
                    links.pop("ja", None)
                if section == "stores" and page < 7 and code == "de":
                    lastmod = "14.03.2026"
                if (section, code) != ("stores", "es") or page < 20:
                    entries[code].append(url(loc, f"<lastmod>{lastmod}</lastmod>" * (section != "categories"), links))
    entries["en"] += entries["en"][:3]
    files = {f"sitemap-{code.lower()}.xml": urlset(*listed) for code, listed in entries.items()}
    return write(folder, files | {"sitemap.xml": index(*(f"{SITE}/{name}" for name in files))})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, contextlib.chdir(name):
        check_sitemaps(write_shop(Path("public")) / "sitemap.xml", html="report.html", now=NOW)
        with opened(Path(name, "report.html"), height=1290) as page:
            page.screenshot(path=ROOT / "docs" / "report.png")
