"""`Sitemap` classes in a project with `i18n_patterns`. This module is the project's URLconf and its sitemaps."""

import re

import pytest
from django.conf.urls.i18n import i18n_patterns
from django.contrib.sitemaps import Sitemap, views
from django.http import HttpResponse
from django.test import Client
from django.urls import path, reverse, reverse_lazy
from django.utils import translation

import sitecanon
from tests.sites import ORIGIN, entries, write_rules
from tests.web.stacks import django_settings

LANGUAGES = ["en", "de", "fr"]
RULES = """
[routes.page]
paths = ["{url}"]
columns.url = "url"
source = "pages"
%s
[sources.pages]
python = "tests.django.test_languages:%s"
cache = 3600
"""
TRANSLATED = f'locale = "locale"\ngroup = "group"\n[locales]\nlist = {LANGUAGES}'


class Plain(Sitemap):
    def items(self):
        return ["about", "contact"]

    def location(self, item):
        return reverse(item)


class Translated(Plain):
    i18n = alternates = True


class Lazy(Translated):
    def location(self, item):
        return reverse_lazy(item)


def page(request):
    return HttpResponse(f"{request.sitecanon.canonical} in {translation.get_language()}")


@pytest.fixture(autouse=True)
def project(tmp_path):
    with django_settings(
        BASE_DIR=tmp_path,
        ROOT_URLCONF=__name__,
        LANGUAGE_CODE="en",
        LANGUAGES=[(code, code) for code in LANGUAGES],
        INSTALLED_APPS=["django.contrib.sitemaps"],
        TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
        MIDDLEWARE=["django.middleware.locale.LocaleMiddleware", "sitecanon.django.SitecanonMiddleware"],
    ):
        urlpatterns[:] = [
            path("sitemap.xml", views.sitemap, {"sitemaps": {"pages": Translated}}),
            *i18n_patterns(path("about/", page, name="about"), path("contact/", page, name="contact")),
        ]
        yield
        translation.deactivate()


urlpatterns = []


@pytest.mark.parametrize("name", ["Translated", "Lazy"])
def test_every_language_is_listed_as_djangos_view_lists_it(tmp_path, out, name):
    sitecanon.load(write_rules(tmp_path, RULES % (TRANSLATED, name))).build()
    theirs = Client().get("/sitemap.xml", HTTP_HOST="www.example.com", secure=True).content.decode()
    assert sorted(entries(out)) == sorted(re.findall("<loc>(.*?)</loc>", theirs)) and len(entries(out)) == 6
    assert entries(out)[f"{ORIGIN}/de/about/"]["alternates"] == {code: f"{ORIGIN}/{code}/about/" for code in LANGUAGES}


def test_no_request_affects_anothers_decision(tmp_path):
    write_rules(tmp_path, RULES % ("", "Plain"))
    assert Client().get("/de/about/").content.decode() == "None in de"
    assert Client().get("/en/about/").content.decode() == f"{ORIGIN}/en/about/ in en"


def test_a_build_gives_the_same_urls_in_any_active_language(tmp_path, out):
    with translation.override("fr"):
        sitecanon.load(write_rules(tmp_path, RULES % ("", "Plain"))).build()
    assert set(entries(out)) == {f"{ORIGIN}/en/about/", f"{ORIGIN}/en/contact/"}
