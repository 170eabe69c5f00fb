"""`--markdown`, as a Markdown parser reads it."""

import lxml.html
from markdown_it import MarkdownIt

from tests.audit.demo_site import write_report
from tests.audit.test_crawl import crawl, listing, page
from tests.audit.writing import SITE, checked, url, urlset, write
from tests.running import sitecanon


def parsed(markdown):
    return lxml.html.fromstring(MarkdownIt().render(markdown))


def test_the_command_prints_the_causes_and_keeps_its_exit_status(tmp_path):
    write(tmp_path, {"sitemap.xml": urlset(url("/a"), url("/b"))})
    done = sitecanon("check", "sitemap.xml", "--markdown", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.splitlines()[:8] == [
        "### sitecanon: 1 thing to fix.",
        "",
        "1 file, 2 URLs: 2 errors, 0 warnings.",
        "",
        "- **Error: Relative URL in the sitemap** — 2 pages; `loc-not-absolute`",
        "  - `The address is not an absolute http or https URL.`",
        "  - For example: `/a`, `/b`",
        "  - Fix: Start it with the scheme and host. In a site generator, set the base URL.",
    ]


def test_new_causes_lead_and_the_rest_are_folded_away(tmp_path):
    report, _ = write_report(tmp_path)
    comment = parsed(report.markdown())
    headings = comment.xpath("//li/strong/text()")
    assert len(headings) == len(report.causes) > 10
    assert ["(new)" in heading for heading in headings] == sorted((bool(c.new) for c in report.causes), reverse=True)
    assert len(comment.xpath("//details//li")) == len(report.causes) - 10
    assert "2 fixed, 1 no longer seen" in comment.text_content()


def test_causes_that_do_not_fit_a_comment_are_counted():
    report, _ = crawl(listing("/") | {"/": page("/", *(f"/{number}/{'long' * 200}" for number in range(250)))})
    markdown = report.markdown()
    shown = len(parsed(markdown).xpath("//li/strong"))
    assert 50_000 < len(markdown) + 10_000 < 65_536
    assert markdown.endswith(f"- Broken link: {250 - shown} more causes\n")


def test_a_sites_text_stays_in_code_spans(tmp_path):
    text = "`` &lt;img src=x> ![a](b) @ann #1&#10;&#10;# Title &#x202e;&lt;/details>"
    entry = url(f"{SITE}/{text}", f"<lastmod>{text}</lastmod>", {text: f"/{text}"})
    markdown = checked(tmp_path, urlset(entry)).markdown()
    comment = parsed(markdown)
    outside = "".join(comment.xpath("//text()[not(parent::code)]"))
    assert "<img src=x> ![a](b) @ann" in comment.text_content() and "@ann" not in outside and "\u202e" not in markdown
    assert {element.tag for element in comment.iterdescendants()} == {"h3", "p", "ul", "li", "strong", "code"}
