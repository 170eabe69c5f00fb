"""A real Wagtail project, from its own template, gets its sitemap from its existing classes."""

import json
import re
import subprocess
import sys

import pytest

from tests.servers import free_port, wait_for_port
from tests.sites import ORIGIN, entries, write_rules

pytestmark = pytest.mark.heavy

SEED = """
from django.test import Client
from home.models import HomePage
from wagtail.models import PageViewRestriction, Site
Site.objects.update(hostname="www.example.com", port=443)
home = HomePage.objects.get()
def add(parent, slug, live=True):
    page = parent.add_child(instance=HomePage(title=slug, slug=slug, live=live))
    if live:
        page.save_revision().publish()
    return page
add(add(home, "news"), "über-uns")
add(home, "draft", live=False)
PageViewRestriction.objects.create(page=add(home, "members"), restriction_type="login")
print(Client().get("/sitemap.xml", HTTP_HOST="www.example.com", secure=True).content.decode())
"""
RULES = """
[routes.page]
paths = ["{url}"]
columns.url = "url"
source = "pages"
lastmod = "lastmod"
[sources.pages]
python = "wagtail.contrib.sitemaps:Sitemap"
"""


def run(folder, *args):
    done = subprocess.run([sys.executable, *args], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The project's folder, and the URLs that Django's own view lists."""
    folder = tmp_path_factory.mktemp("wagtail")
    run(folder, "-c", "from wagtail.bin.wagtail import main; main()", "start", "mysite", ".")
    with (folder / "mysite/settings/base.py").open("a") as settings:
        settings.write('INSTALLED_APPS += ["django.contrib.sitemaps", "sitecanon.django"]\n')
    with (folder / "mysite/urls.py").open("a") as urls:
        urls.write(
            "from wagtail.contrib.sitemaps.views import sitemap\nurlpatterns[:0] = [path('sitemap.xml', sitemap)]"
        )
    run(folder, "manage.py", "migrate")
    theirs = re.findall("<loc>(.*?)</loc>", run(folder, "manage.py", "shell", "-c", SEED))
    write_rules(folder, RULES)
    run(folder, "manage.py", "sitecanon", "build")
    return folder, theirs


def test_the_urls_are_those_of_djangos_own_view(project):
    folder, theirs = project
    listed = entries(folder / "sitemaps")
    assert sorted(listed) == sorted(theirs) == [f"{ORIGIN}/", f"{ORIGIN}/news/", f"{ORIGIN}/news/%C3%BCber-uns/"]
    assert listed[f"{ORIGIN}/news/"]["lastmod"]


def test_verify_accepts_a_missing_page_that_first_gets_its_slash(project):
    folder, _ = project
    port = free_port()
    serve = [sys.executable, "manage.py", "runserver", "--noreload", f"127.0.0.1:{port}"]
    with subprocess.Popen(serve, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            wait_for_port(port, server)
            verify = [sys.executable, "manage.py", "sitecanon", "verify", "--via", f"http://127.0.0.1:{port}", "--json"]
            done = subprocess.run(verify, cwd=folder, capture_output=True, text=True)
        finally:
            server.terminate()
        log = server.stderr.read()
    assert '" 301 ' in log
    # The template neither serves the release nor gives a canonical.
    unwired = {"missing-sitemap", "release-differs", "sitemap-not-in-robots", "canonical-missing"}
    assert json.loads(done.stdout)["counts"].keys() == unwired
