"""The template tag, the 410 template and the management command. tests/web covers the middleware's answers."""

import json
from io import StringIO

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command
from django.core.wsgi import get_wsgi_application
from django.template import loader
from django.test import Client, RequestFactory, override_settings

from sitecanon.django import get_site
from tests.sites import ORIGIN, paths, write_rules
from tests.web.stacks import django_settings

RULES = """
[routes.post]
paths = ["/{slug}/"]
source = "posts"
canonical = "original"
gone_if = ["removed"]
[sources.posts]
file = "posts.csv"
"""
TEMPLATES = {"head.html": "{% load sitecanon %}{% sitecanon_head %}", "410.html": "{{ request.path }} was removed"}
MIDDLEWARE = ["sitecanon.django.SitecanonMiddleware"]


@pytest.fixture(autouse=True)
def project(tmp_path):
    write_rules(tmp_path, RULES)
    (tmp_path / "posts.csv").write_text("slug,original,removed\ntea,,0\ncopy,https://example.org/?a&b,0\nold,,1\n")
    options = {
        "loaders": [("django.template.loaders.locmem.Loader", TEMPLATES)],
        "context_processors": ["django.template.context_processors.request"],
    }
    templates = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "OPTIONS": options}]
    with django_settings(BASE_DIR=tmp_path, INSTALLED_APPS=["sitecanon.django"], TEMPLATES=templates):
        yield


def manage(*args):
    call_command("sitecanon", *args, stdout=(printed := StringIO()))
    return printed.getvalue()


def test_the_tag_works_without_the_middleware_and_escapes_once():
    def head(path):
        return loader.render_to_string("head.html", request=RequestFactory().get(path))

    assert head("/tea/?utm_source=x") == f'<link rel="canonical" href="{ORIGIN}/tea/" />'
    assert head("/copy/") == '<link rel="canonical" href="https://example.org/?a&amp;b" />'
    assert head("/missing/") == loader.render_to_string("head.html") == ""


def test_the_tag_takes_the_middlewares_decision():
    request = RequestFactory().get("/missing/")
    request.sitecanon = get_site().resolve("/tea/")
    assert f"{ORIGIN}/tea/" in loader.render_to_string("head.html", request=request)


def test_a_removed_page_gets_the_projects_template():
    with override_settings(MIDDLEWARE=MIDDLEWARE):
        answer = Client().get("/old/")
    assert (answer.status_code, answer.content) == (410, b"/old/ was removed")


def test_a_missing_rule_file_stops_the_start_and_names_the_setting():
    wrong = override_settings(MIDDLEWARE=MIDDLEWARE, SITECANON_RULES="seo/site.toml")
    with wrong, pytest.raises(ImproperlyConfigured, match=r"site\.toml.*SITECANON_RULES"):
        get_wsgi_application()


def test_commands_get_the_projects_rule_file(tmp_path):
    assert json.loads(manage("build", "--json"))["outcome"] == "published"
    assert "/tea/" in paths(tmp_path / "sitemaps")
    assert json.loads(manage("resolve", "--json", "/old/"))["status"] == 410
    assert "0 errors" in manage("check", tmp_path / "sitemaps/public")


def test_a_rule_file_or_a_list_in_the_arguments_wins(tmp_path):
    (other := tmp_path / "other").mkdir()
    rules = write_rules(other, '[routes.only]\npaths = ["/only/"]')
    assert json.loads(manage("resolve", rules, "/only/", "--json"))["route"] == "only"
    (other / "urls.txt").write_text("/listed/\n")
    manage("build", other / "urls.txt", "--origin", ORIGIN, "--out", other / "out")
    assert paths(other / "out") == {"/listed/"}


def test_the_exit_status_is_kept(tmp_path):
    (tmp_path / "posts.csv").write_text("slug,original,removed\n")
    for args, status in ((["build"], 3), (["bild"], 2)):
        with pytest.raises(CommandError) as raised:
            manage(*args)
        assert raised.value.returncode == status
