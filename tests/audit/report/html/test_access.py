"""The HTML report on a phone, by keyboard, for assistive tools and on paper."""

import shutil
import subprocess

import pytest

from tests.audit.browser import count_of, go, rows, settled
from tests.audit.demo_site import POSTS, PRODUCTS
from tests.audit.writing import SITE
from tests.running import unavailable
from tests.servers import nextjs

pytestmark = pytest.mark.heavy

DESKTOP = 1280
PHONE = 320


def every_view(shop):
    lists = ["#summary", "#causes", "#pages", "#pages?q=nothing", "#structure", "#changes"]
    causes = [f"#cause?id={cause.id}" for cause in shop[0].causes[:3]]
    return [*lists, *causes, f"#page?url={SITE}/de/", f"#page?url={SITE}/shipping"]


@pytest.fixture(scope="module")
def axe(tmp_path_factory):
    nextjs.need_node()
    folder = tmp_path_factory.mktemp("axe")
    (folder / "package.json").write_text("{}")
    nextjs.install(folder, "axe-core@4.14.1")
    return (folder / "node_modules/axe-core/axe.min.js").read_text("utf-8")


@pytest.mark.parametrize("color_scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_every_view_fits_and_axe_finds_no_violation(shop, open_shop, axe, width, color_scheme):
    with open_shop(width=width, color_scheme=color_scheme) as page:
        page.evaluate(axe)
        page.evaluate("document.querySelectorAll('details').forEach((each) => { each.open = true })")
        for view in every_view(shop):
            violations = go(page, view).evaluate("axe.run({ resultTypes: ['violations'] })")["violations"]
            assert [(view, each["id"], each["nodes"][0]["html"]) for each in violations] == []
            assert (view, page.evaluate("document.documentElement.scrollWidth")) == (view, width)


def test_a_filter_hides_rows_on_a_phone(open_shop):
    with open_shop("#causes", width=PHONE) as page:
        page.select_option("[name=show]", "warning")
        assert page.locator("#built tbody tr:visible").count() == 3
        page.fill("input", "nothing")
        assert (page.is_visible("#built table"), page.is_visible(".more")) == (False, False)


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_by_keyboard_alone(open_shop, width):
    def tab_to(selector):
        for _ in range(300):
            page.keyboard.press("Tab")
            if page.locator(selector).and_(page.locator(":focus")).count():
                assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
                return
        pytest.fail(f"Tab never reaches {selector}")

    def press(key):
        page.keyboard.press(key)
        settled(page)

    with open_shop(width=width) as page:
        tab_to("nav a[href='#pages']")
        press("Enter")
        assert page.inner_text(":focus") == "Pages"
        tab_to("[name=state]")
        press("ArrowDown")
        assert count_of(page) == 63
        press("ArrowUp")
        tab_to("th button:text('Links in')")
        press("Space")
        assert [row[0].split()[0] for row in rows(page)[:2]] == [f"{SITE}/cart", f"{SITE}/shipping"]
        tab_to(".more")
        press("Enter")
        assert page.inner_text(":focus") == rows(page)[100][0].split()[0]
        press("Enter")
        tab_to("#built .rows a")
        press("Enter")
        tab_to("input")
        page.keyboard.type("post-59")
        assert (page.inner_text("#built h2")[:11], count_of(page), page.problems) == ("Broken link", 1, [])


def printed(page, path):
    """The text on A4 paper, without white space."""
    page.pdf(path=path, format="A4", margin=dict.fromkeys(("top", "right", "bottom", "left"), "1cm"))
    program = shutil.which("pdftotext") or unavailable("pdftotext is not installed")
    return "".join(subprocess.check_output([program, "-raw", path, "-"], text=True).split())


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_paper_has_every_row_and_column(shop, open_shop, tmp_path, width):
    with open_shop(width=width, color_scheme="dark") as page:
        summary = printed(page, tmp_path / "summary.pdf")
        assert [cause.target for cause in shop[0].causes if "".join(cause.target.split()) not in summary] == []
        assert all(part in summary for part in ("Nolongerseen", "Redirectchains", "/offers301"))
        assert page.locator("#kinds details[open]").count() == 0

        pages = printed(go(page, "#pages?listed=yes"), tmp_path / "pages.pdf")
        assert [path for path in PRODUCTS + POSTS[:20] if path not in pages] == []
        assert "Sitemap:Listed" in pages and "LinksinErrorsWarnings" in pages and "Starthere" not in pages
        assert (pages.count("200yes"), len(rows(page))) == (204, 100)
