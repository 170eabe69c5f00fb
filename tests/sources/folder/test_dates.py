"""The dates of a folder's pages, from their tags or from git."""

import json
import os
import shutil
import subprocess

import pytest

import sitecanon
from tests.audit.writing import write
from tests.sites import ORIGIN, entries
from tests.sources.folder.writing import page

ARTICLE = '<meta property="article:modified_time" content="2025-01-01">'
UPDATED = '<meta property="og:updated_time" content="2025-03-03">'


def json_ld(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def node(kind, date):
    return {"@type": kind, "dateModified": date}


def dates(out):
    return {url.removeprefix(ORIGIN): entry["lastmod"] for url, entry in entries(out).items()}


def test_a_page_has_the_first_of_its_own_dates(build, out):
    post = node("BlogPosting", "2025-02-02")
    other = node("Article", "2025-04-04")
    cases = {
        "article": (UPDATED + json_ld(post) + ARTICLE, "2025-01-01"),
        "json-ld": (UPDATED + json_ld([post]), "2025-02-02"),
        "graph": (json_ld({"@graph": [other, node(["ItemPage"], "2025-02-02")]}), "2025-02-02"),
        "with-site": (json_ld(node("WebSite", "2025-04-04")) + json_ld(post), "2025-02-02"),
        "microdata": ('<meta itemprop="dateModified" content="2025-02-02">', "2025-02-02"),
        "broken": (f'<script type="application/ld+json">{"[" * 5000}</script>{json_ld(7)}{UPDATED}', "2025-03-03"),
        "main": (json_ld({"@type": "WebPage", "mainEntity": post}), "2025-02-02"),
        "teasers": (json_ld([post, other]) + json_ld({"@type": "Blog", "blogPost": [post]}), None),
        "undated": (json_ld(node("BlogPosting", "0001-01-01T00:00:00Z")), None),
    }
    result = build({f"{name}.html": page(head) for name, (head, _) in cases.items()})
    assert (dates(out), result.warnings) == ({f"/{name}.html": date for name, (_, date) in cases.items()}, [])


def test_a_date_that_could_be_read_two_ways_is_named_and_not_used(build, out):
    files = {"a.html": page(json_ld(node("Article", "03/04/2025")))}
    [warning] = build(files).warnings
    assert (dates(out), "a.html (03/04/2025)" in warning) == ({"/a.html": None}, True)
    assert (build(files, date_order="dmy").warnings, dates(out)) == ([], {"/a.html": "2025-04-03"})


def git(folder, *arguments, day=1):
    time = f"2025-05-{day:02}T12:00:00+02:00"
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false")
    environment = {**os.environ, "GIT_COMMITTER_DATE": time}
    subprocess.run(["git", *identity, *arguments], cwd=folder, env=environment, check=True, capture_output=True)


def commit(repository, day, *names):
    write(repository / "site", {name: page(ARTICLE, body=f"{name} {day}") for name in names})
    git(repository, "add", "site")
    git(repository, "commit", "--message", "commit 2020-01-01 grafted", day=day)


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init", "--initial-branch", "main")
    commit(tmp_path, 1, "index.html", "old.html", "edited.html", "ignored.html", "in-merge.html", 'commit "ü".html')
    commit(tmp_path, 2, "edited.html")
    return tmp_path


def test_each_file_has_its_last_commit_from_one_run_of_git(repository, build, out, monkeypatch):
    git(repository, "switch", "--create", "side")
    commit(repository, 3, "side/index.html")
    git(repository, "switch", "main")
    git(repository, "mv", "site/old.html", "site/renamed.html")
    git(repository, "rm", "site/ignored.html")
    commit(repository, 4)
    git(repository, "merge", "--no-commit", "side")
    commit(repository, 5, "in-merge.html")
    for name, value in {"log.follow": "true", "log.showRoot": "false", "diff.relative": "true"}.items():
        git(repository, "config", name, value)
    (repository / "site/latest").symlink_to("side")
    write(repository, {"bin/git": f'#!/bin/sh\necho run >> {repository}/runs\nexec {shutil.which("git")} "$@"'})
    (repository / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", str(repository / "bin"))
    build({"ignored.html": page(ARTICLE), "new.html": page()}, lastmod="git")
    days = {"/": 1, "/commit%20%22%C3%BC%22.html": 1, "/edited.html": 2, "/side/": 3, "/renamed.html": 4}
    wanted = {
        path: f"2025-05-0{day}T12:00:00+02:00" for path, day in (days | {"/in-merge.html": 5, "/latest/": 3}).items()
    }
    assert dates(out) == wanted | {"/ignored.html": None, "/new.html": None}
    assert (repository / "runs").read_text() == "run\n"


def test_a_shallow_clone_is_refused_with_the_fix(repository, out):
    git(repository, "clone", "--depth", "1", repository.as_uri(), "clone")
    with pytest.raises(sitecanon.NotPublishedError, match=r"shallow clone.*git fetch --unshallow"):
        sitecanon.build_urls(repository / "clone/site", origin=ORIGIN, out=out, lastmod="git")
    git(repository / "clone", "fetch", "--unshallow")
    assert sitecanon.build_urls(repository / "clone/site", origin=ORIGIN, out=out, lastmod="git").urls == 6


def test_a_folder_that_git_cannot_date_is_refused(repository, out, tmp_path_factory, monkeypatch):
    def refusal(folder):
        with pytest.raises(sitecanon.NotPublishedError) as error:
            sitecanon.build_urls(write(folder, {"index.html": page()}), origin=ORIGIN, out=out, lastmod="git")
        return str(error.value)

    assert "git tracks none of the HTML files" in refusal(repository / "dist")
    assert "to lie in a repository" in refusal(tmp_path_factory.mktemp("elsewhere"))
    monkeypatch.setenv("PATH", "")
    assert "git cannot be run" in refusal(repository / "site")
    with pytest.raises(sitecanon.RuleError, match="--lastmod is for a folder"):
        sitecanon.build_urls(["/a"], origin=ORIGIN, out=out, lastmod="git")
