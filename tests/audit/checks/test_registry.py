"""What holds for every check, and adding one."""

import re
import shutil

import pytest

import sitecanon
from sitecanon.audit.checks import CHECKS
from tests import running
from tests.audit.writing import SITE, url, urlset, write
from tests.net.serving import serving
from tests.running import ROOT


def test_every_check_has_a_file_of_its_name_a_query_and_a_test():
    files = {file.stem.replace("_", "-") for file in ROOT.glob("src/sitecanon/audit/checks/*/[!_]*.py")}
    tests = "".join(file.read_text("utf-8") for file in ROOT.glob("tests/**/test_*.py"))
    assert files == CHECKS.keys()
    assert [code for code, check in CHECKS.items() if not check.queries or code not in tests] == []


@pytest.mark.heavy
def test_the_contributing_guides_check_needs_only_its_own_file(tmp_path):
    path, source = re.search(r'(?s)```py title="src/(.*?)"\n(.*?)```', (ROOT / "CONTRIBUTING.md").read_text()).groups()
    shutil.copytree(sitecanon.__path__[0], tmp_path / "sitecanon")
    write(tmp_path, {path: source, "sitemap.xml": urlset(url(f"{SITE}/a"), url(f"{SITE}/a/b/c/d/e/f/g/h/i"))})
    done = running.sitecanon("check", "sitemap.xml", "--json", cwd=tmp_path, env={"PYTHONPATH": str(tmp_path)})
    [finding] = done.json["findings"]
    assert (finding["code"], finding["line"], finding["message"]) == ("loc-too-deep", 4, "The path has 9 segments.")


def test_each_target_is_judged_alone():
    """A site in a folder need not be declared, because its host's robots.txt may be in other hands."""

    def without_robots(request):
        return (200, {}, urlset(url(f"{SITE}/"))) if request.path.endswith("sitemap.xml") else (404, {}, "")

    with serving(without_robots) as whole_host, serving(without_robots) as shared_host:
        targets = (f"{whole_host.url}/", f"{shared_host.url}/docs/")
        report = sitecanon.check_sitemaps(*targets, ignore=["out-of-scope", "duplicate-url"])
        text = running.sitecanon("check", *targets)
    severities = {finding.url.removesuffix("/robots.txt"): finding.severity for finding in report.findings}
    assert severities == {whole_host.url: "error", shared_host.url: "warning"}
    assert (report.counts, report.errors, report.warnings) == ({"sitemap-not-in-robots": 2}, 1, 1)
    headings = [line.split(":")[0] for line in text.stdout.splitlines() if "Sitemap missing from robots.txt" in line]
    assert (text.returncode, headings) == (1, ["error", "warning"])
