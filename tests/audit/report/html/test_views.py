"""What each reader finds in the HTML report, in a real browser."""

from urllib.parse import urlencode

import pytest

from tests.audit.browser import count_of, facts, go, rows, settled
from tests.audit.demo_site import GREEN_TEA
from tests.audit.writing import NOW, SITE


def page_view(path):
    return f"#page?{urlencode({'url': SITE + path})}"


def test_a_client_reads_the_state_and_where_to_start_even_without_scripts(open_shop):
    with open_shop(java_script_enabled=False) as page:
        assert (page.inner_text("h1"), page.inner_text("time")[:10]) == (
            "9 things to fix, and 3 to review",
            f"{NOW:%F}",
        )
        first = page.locator(".first li").all_inner_texts()
        assert len(first) == 5
        for part in (
            "Broken link",
            f"{SITE}/shipping",
            "245 pages",
            "shared template",
            "answers 404",
            "remove the link",
        ):
            assert part in first[0]
        assert page.locator("#indexing tr").first.inner_text().split() == ["Can", "be", "indexed", "204"]
        assert page.inner_text("#view-summary .notice") == "1 page could be indexed last time, and cannot now."
        assert page.requests == [page.url]


def test_an_engineer_goes_from_a_cause_to_a_page_and_back(open_shop):
    with open_shop() as page:
        page.click(".first a >> nth=0")
        assert facts(settled(page))["Touches"] == "245 pages (204 indexable), probably in a shared template"
        assert (count_of(page), rows(page)[0]) == (245, [f"{SITE}/\nShop | Leaf and Kettle", "Shipping"])
        page.click("dl a")
        assert (facts(settled(page))["Status"], count_of(page), rows(page)[1][1]) == ("404", 245, "Shipping")
        assert page.title().startswith(f"{SITE}/shipping")
        page.go_back()
        assert settled(page).inner_text("#built h2").startswith("Broken link")
        page.go_back()
        assert settled(page).is_visible(".first")
        assert ({request.partition("#")[0] for request in page.requests}, page.problems) == ({page.url}, [])


def test_a_pages_view_has_its_tags_findings_and_links(open_shop):
    with open_shop(page_view("/de/")) as page:
        shown = facts(page)
        assert [shown[name] for name in ("Indexing", "Robots", "Canonical")] == [
            "Can be indexed",
            "index,follow",
            "itself",
        ]
        assert (shown["hreflang"].split(), shown["Sitemap"]) == (
            ["de", f"{SITE}/de/", "en", f"{SITE}/"],
            f"{SITE}/sitemap.xml:4",
        )
        assert page.locator("#built .rows a").all_inner_texts() == [
            "Broken link",
            "Language version that does not link back",
        ]
        assert rows(go(page, page_view("/products/oolong"))) == [
            [f"{SITE}/products/绿茶\n绿茶 | Leaf and Kettle", "Oolong"]
        ]
        assert facts(go(page, page_view("/account")))["Indexing"] == "Marked noindex by a meta tag"
        assert "Disallow: /cart" in facts(go(page, page_view("/cart")))["Indexing"] and count_of(page) == 245
        assert facts(go(page, page_view("/products/")))["Redirected from"] == f"{SITE}/deals"


@pytest.mark.parametrize("query", [SITE + GREEN_TEA, GREEN_TEA.lower(), "products/绿茶", f" {SITE}/products/绿茶/ "])
def test_a_page_is_found_encoded_or_not(open_shop, query):
    with open_shop("#causes") as page:
        page.fill("input", query)
        assert [row[0].split()[-1] for row in rows(page)] == [f"{SITE}/shipping", f"{SITE}/products/oolong"]
        page.click("#built tbody a >> nth=0")
        assert count_of(settled(page)) == 1
        go(page, "#pages").fill("input", query)
        assert count_of(page) == 1


def test_every_count_leads_to_as_many_rows(open_shop):
    with open_shop() as page:
        counts = page.eval_on_selector_all(
            ".tiles a[href*='?'], .tiles a[href='#pages'], #indexing a, #sections a",
            """(links) => links.map((link) =>
                [link.hash, parseInt((link.closest("#indexing tr")?.cells[2] ?? link).textContent)])""",
        )
        assert dict(counts)["#pages?section=%2Fproducts%2F"] == 184 and len(counts) > 20
        assert [[view, count_of(go(page, view))] for view, _ in counts] == counts


def test_back_restores_filters_rows_and_the_place(open_shop):
    def state():
        values = page.eval_on_selector_all("input, select", "(controls) => controls.map((each) => each.value)")
        return values, rows(page), page.locator("[aria-sort]").all_inner_texts()

    with open_shop("#pages") as page:
        states = [state()]
        for step in (
            lambda: page.select_option("[name=state]", "indexable"),
            lambda: page.type("input", "tea-1"),
            lambda: page.click("#built th >> text=Links in"),
        ):
            step()
            states.append(state())
        assert (count_of(page), states[-1][2]) == (91, ["Links in"])
        page.reload()
        settled(page)
        while states:
            assert state() == states.pop()
            if states:
                page.go_back()
                settled(page)

        page.click(".more")
        link = page.locator("#built tbody a").nth(150)
        link.scroll_into_view_if_needed()
        scrolled = page.evaluate("scrollY")
        link.click()
        settled(page).go_back()
        assert (len(rows(settled(page))), page.evaluate("scrollY"), page.problems) == (200, scrolled, [])


def test_a_consultant_sees_what_changed(open_shop):
    with open_shop("#changes?kind=fixed") as page:
        assert page.inner_text("#fixed b") == "Fixed: 2 findings"
        assert [row[0] for row in rows(page)] == [f"{SITE}/blog/post-0", f"{SITE}/blog/post-1"]
        assert "because the page answers with an error" in rows(go(page, "#changes?kind=unseen"))[0][2]
        page.click("#view-changes .tiles a >> nth=0")
        [(url, _, change)] = rows(settled(page))
        assert page.locator("#built tbody").bounding_box()["y"] < page.viewport_size["height"]
        assert (url, change) == (f"{SITE}/blog/post-2", "Can be indexed → Answers with an error")


def test_a_chain_is_shown_once(open_shop):
    with open_shop("#structure") as page:
        assert [chain.split()[1::2] for chain in page.locator(".chain").all_inner_texts()] == [["301"] * 3 + ["200"]]
        assert page.inner_text("#grid td[title^='de to en']") == "1"
        assert page.locator(".chart:has-text('by status') tr").first.inner_text().split() == ["200", "246"]


def test_an_address_that_names_nothing_breaks_nothing(open_shop):
    with open_shop("#nowhere") as page:
        assert page.is_visible(".first")
        assert go(page, "#cause?id=x").inner_text("#built h2") == "No such cause"
        assert go(page, "#page?url=%").inner_text("#built h2") == "No such page"
        assert count_of(go(page, "#pages?state=x&findings=constructor&sort=x&rows=-5")) == 0
        assert (page.input_value("[name=state]"), page.problems) == ("x", [])
