"""A real Wagtail project, from its own template, gets its sitemap from its existing classes."""

import re
import subprocess
import sys

import pytest

from tests.sites import ORIGIN, entries, write_rules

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


@pytest.mark.heavy
def test_the_urls_are_those_of_djangos_own_view(tmp_path):
    def run(*args):
        done = subprocess.run([sys.executable, *args], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("-c", "from wagtail.bin.wagtail import main; main()", "start", "mysite", ".")
    with (tmp_path / "mysite/settings/base.py").open("a") as settings:
        settings.write('INSTALLED_APPS += ["django.contrib.sitemaps", "sitecanon.django"]\n')
    with (tmp_path / "mysite/urls.py").open("a") as urls:
        urls.write(
            "from wagtail.contrib.sitemaps.views import sitemap\nurlpatterns[:0] = [path('sitemap.xml', sitemap)]"
        )
    run("manage.py", "migrate")
    theirs = re.findall("<loc>(.*?)</loc>", run("manage.py", "shell", "-c", SEED))
    write_rules(tmp_path, RULES)
    run("manage.py", "sitecanon", "build")
    listed = entries(tmp_path / "sitemaps")
    assert sorted(listed) == sorted(theirs) == [f"{ORIGIN}/", f"{ORIGIN}/news/", f"{ORIGIN}/news/%C3%BCber-uns/"]
    assert listed[f"{ORIGIN}/news/"]["lastmod"]
