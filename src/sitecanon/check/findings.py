"""Every kind of finding, defined once. Reports and the reference page are made from these."""

from dataclasses import dataclass
from typing import Literal

from sitecanon.check import limits

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Kind:
    code: str
    severity: Severity
    message: str
    """`{}` takes the detail of one finding."""
    why: str
    fix: str


def _error(code: str, message: str, why: str, fix: str) -> Kind:
    return Kind(code, "error", message, why, fix)


def _warning(code: str, message: str, why: str, fix: str) -> Kind:
    return Kind(code, "warning", message, why, fix)


# fmt: off
_FILES = (
    _error("xml-malformed", "The file cannot be read to its end: {}.",
           "A crawler stops at the fault or drops the whole file. A cut-off file looks like deleted pages.",
           "Write & as &amp;, close every element, leave out any DOCTYPE, and replace files only when complete."),
    _error("not-a-sitemap", "This is not a sitemap: {}.",
           "Servers often answer an unknown address with an ordinary page and status 200.",
           "Serve a urlset, a sitemap index, an RSS or Atom feed, or one URL a line."),
    _error("wrong-namespace", "The namespace is wrong: {}.",
           "A namespace is a name, not a link. With https or another version, the elements are unknown to a crawler.",
           "Copy the namespace exactly."),
    _error("wrong-encoding", "The file's encoding is {}, not UTF-8.",
           "The protocol allows only UTF-8.",
           "Save the file as UTF-8, and say so in its XML declaration."),
    _error("empty-sitemap", "The file lists nothing.",
           "A file without entries is invalid, and is often the trace of a failed export.",
           "Leave the file out of the index until it has entries."),
    _error("too-many-urls", "The file has {} entries.",
           f"A crawler may refuse a file with more than {limits.MAX_URLS:,}.",
           "Split the file, and name the parts in an index."),
    _error("file-too-large", "The file is too large: {}.",
           f"A crawler may refuse a file of more than {limits.MAX_BYTES:,} bytes before compression.",
           "Split by bytes as well as by count. With many hreflang links the byte limit comes first."),
    _error("nested-index", "The index names an index: {}.",
           "Google does not read an index inside an index.",
           "Name the sitemaps themselves in one index, or submit each index on its own."),
    _error("missing-sitemap", "The sitemap is missing: {}.",
           "A crawler learns nothing of the URLs that the file should list.",
           "Publish the file, or take it out of the index."),
    _error("too-many-files", "{} more files were not read.",
           f"One check reads at most {limits.FILES:,} files, so the result is incomplete.",
           "Check the indexes one at a time."),
    _warning("not-in-index", "No index names this file, so it was not read.",
             "It lies among an index's files, but crawlers are not led to it. It may be left from an earlier release.",
             "Add it to the index if it is current. To check it all the same, name it on the command line."),
)

_ENTRIES = (
    _error("loc-missing", "The entry has no address.",
           "An entry without one says nothing.",
           "Put the page's URL in a loc element."),
    _error("loc-not-absolute", "The address is not an absolute http or https URL.",
           "Crawlers do not resolve relative addresses in a sitemap.",
           "Start it with the scheme and host. In a site generator, set the base URL."),
    _error("loc-not-encoded", "The address holds {}, which must be percent-encoded.",
           "Crawlers may read the address differently, or skip it.",
           "Percent-encode the UTF-8 bytes once: /über becomes /%C3%BCber."),
    _error("loc-too-long", "The address has {} characters.",
           f"The protocol allows {limits.MAX_URL_LENGTH:,}.",
           "Give the page a shorter address."),
    _error("loc-local-host", "The host {} is not reachable from the internet.",
           "The sitemap was probably built with a development setting.",
           "Build it with the public origin."),
    _error("lastmod-invalid", 'The date "{}" cannot be read.',
           "Crawlers ignore it, and cannot tell that the page changed.",
           "Write 2026-03-14, or 2026-03-14T09:12:00+08:00. Leave it out where it is unknown."),
    _warning("lastmod-doubtful", 'The date "{}" is in a form that not every reader accepts.',
             "The W3C date format and the sitemap schema disagree about it.",
             "Write a whole date, or a time with seconds and a zone."),
    _warning("lastmod-in-future", 'The date "{}" is in the future.',
             "Google uses lastmod only while it proves accurate.",
             "Check the time zone, and use the time of the last edit, not of a planned one."),
    _warning("lastmod-all-same", "Every dated entry has the same lastmod: {}.",
             "That is usually the time of the build, which teaches crawlers to ignore the field.",
             "Use the time when each page last changed, or leave lastmod out."),
    _warning("field-invalid", "The entry has {}.",
             "A crawler passes over what the protocol does not allow, and a strict one may refuse the file.",
             "Spell names as the protocol does, and give loc and lastmod once. Priority and changefreq can go."),
    _warning("duplicate-url", "The address is already listed at {}.",
             "Repeats use up the file's limits, and may disagree about dates and alternates.",
             "List each URL once."),
    _warning("out-of-scope", "Addresses lie outside the sitemap's scope: {}.",
             "A sitemap covers only its own scheme, host and folder, unless it is submitted in Search Console.",
             "Move the file to the root of the host that it lists, or submit it there."),
)

_HREFLANG = (
    _error("hreflang-invalid-code", "The code is not valid: {}",
           "Google ignores a link whose code it does not know.",
           "Use an ISO 639-1 language, with an optional script and ISO 3166-1 country, or x-default."),
    _error("hreflang-not-absolute", 'The alternate "{}" is not an absolute URL.',
           "Google ignores a relative alternate.",
           "Start it with the scheme and host."),
    _error("hreflang-conflict", "One code names several URLs: {}.",
           "A crawler cannot tell which page serves that language.",
           "Keep one URL for each code. A language chooser takes x-default."),
    _error("hreflang-missing-self", "The entry's alternates do not include the entry itself.",
           "Each version must list itself as well as the others.",
           "Give every version the same full set of links."),
    _error("hreflang-missing-return", "The alternate {} does not link back.",
           "Google ignores a pair of pages unless each names the other.",
           "Give every version the same full set of links."),
    _error("hreflang-unlisted-target", "The alternate {} has no entry of its own.",
           "Without an entry it cannot link back. It may be missing, redirected or noindex.",
           "List the page or drop the link. If the site has several sitemaps, check them together."),
    _error("hreflang-set-differs", "The alternate {} has a different set of links.",
           "Versions that disagree about their languages are only partly joined.",
           "Give every version the same full set of links."),
    _warning("hreflang-other-host", "The alternate {} is on a host that these files do not list.",
             "That is allowed, but the link back could not be confirmed.",
             "Check that host's sitemaps in the same command."),
)

_EXTENSIONS = (
    _error("image-invalid", "An image {}.",
           "Google cannot fetch the image.",
           "Give each image an absolute URL in image:loc."),
    _error("too-many-images", "The entry has {} images.",
           f"Google allows {limits.MAX_IMAGES:,} for a page.",
           "List only the images that matter."),
    _error("video-invalid", "A video {}.",
           "Google drops a video entry that is incomplete or out of range.",
           "Give a thumbnail, a title, a description, and a content or player URL that is not the page's own."),
    _error("news-invalid", "A news entry {}.",
           "Google News drops an incomplete entry.",
           "Give the publication's name and language, the publication date and the title."),
    _error("too-many-news", "The file has {} news entries.",
           f"Google allows {limits.MAX_NEWS:,} in a file.",
           "Split the file."),
    _warning("news-too-old", "The article is from {}.",
             "A news sitemap should hold only the last two days.",
             "Rebuild the sitemap more often, and drop the news element from older entries."),
)

_LIVE = (
    _error("url-status", "The page answers {}.",
           "A listed page that fails is not indexed, and a missing page that answers 200 may be.",
           "Fix the page, or bring the sitemap or the rules up to date."),
    _error("url-redirects", "The page redirects to {}.",
           "A sitemap should list final addresses, and a redirect should lead to the page's own.",
           "List the address that answers 200, or fix the redirect."),
    _error("url-noindex", "The page is marked noindex by {}.",
           "It is offered for indexing and refuses it.",
           "Remove the noindex, or stop listing the page."),
    _error("blocked-by-robots", "robots.txt forbids Googlebot to fetch the page.",
           "A crawler cannot read a page that it may not fetch.",
           "Allow the path in robots.txt, or stop listing the page."),
    _error("canonical-missing", "The page has no canonical.",
           "The search engine then chooses among the page's addresses by itself.",
           "Add one canonical link to the head, or a Link header."),
    _error("canonical-differs", "The page's canonical is {}.",
           "The page and the sitemap or rules ask for different addresses to be indexed.",
           "Make both from the same rule."),
    _error("canonical-multiple", "The page has several canonicals: {}.",
           "Google may ignore them all.",
           "Find the second template or plug-in that writes one, and keep one."),
    _error("canonical-outside-head", "The canonical {} is outside the head.",
           "It counts only in the head, which ends at the first element that does not belong there, such as a div.",
           "Move the link up, or move the stray element into the body."),
    _error("canonical-unexpected", "A noindex or error page has the canonical {}.",
           "It asks both to be dropped and to be indexed at an address.",
           "Write no canonical on such pages."),
    _error("robots-differs", "The page's robots value is {}.",
           "A page that the rules keep out of the index may be indexed, or its links treated otherwise.",
           "Write the decision's robots value in a meta tag or an X-Robots-Tag header."),
    _error("hreflang-page-differs", "The page's alternates are not the expected ones: {}.",
           "Two sets of hreflang links for one page contradict each other.",
           "Make both from the same data, or keep hreflang in one place."),
    _error("sitemap-not-in-robots", "robots.txt does not declare {}.",
           "A crawler finds the sitemap only where someone has submitted it.",
           "Add a Sitemap: line with the absolute URL."),
    _error("release-differs", "The served file is not the published release's.",
           "The web server reads another folder, or a cache holds an older release.",
           "Point the server at the release's public folder, and purge the cache."),
    _warning("release-stale", "The release lists the page, and the rules no longer would: {}.",
             "The data or the rules have changed since the last build.",
             "Build again."),
    _error("unreachable", "Could not tell: {}.",
           "What was not seen has not passed.",
           "Run the check again. For a slow or protected site, use --timeout, --rate or --header."),
)
# fmt: on

GROUPS = {
    "Files": _FILES,
    "Entries": _ENTRIES,
    "hreflang": _HREFLANG,
    "Images, video and news": _EXTENSIONS,
    "The running site": _LIVE,
}
KINDS = {kind.code: kind for kinds in GROUPS.values() for kind in kinds}
