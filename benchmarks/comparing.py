"""`sitecanon compare` beside a build of the same site."""

import json
from functools import partial

from benchmarks import data
from benchmarks.building import MILLION, build
from benchmarks.installing import current_command
from benchmarks.measuring import in_turns, measure

_REDIRECT = '[routes.old]\npaths = ["/blog/{slug}/"]\nsource = "posts"\nredirect_to = { route = "post" }\n'


def compare():
    """1 million rows of CSV"""
    rules = data.posts_site(MILLION)
    text = rules.read_text()

    def run(new_text, status, count):
        (new := rules.with_name("new.toml")).write_text(new_text)
        result = measure([*current_command(), "compare", rules, new, "--json"], statuses=[status])
        assert json.loads(result.stdout)["changes"][0]["count"] == count
        return result

    moved = text.replace("/blog/", "/news/")
    runs = {
        "build": partial(build, rules),
        "compare: one page is added": partial(run, f'{text}[routes.faq]\npaths = ["/faq/"]\n', 0, 1),
        "compare: every page is lost": partial(run, moved, 1, MILLION),
        "compare: every page moves, with a redirect": partial(run, moved + _REDIRECT, 0, MILLION),
    }
    return in_turns(runs)
