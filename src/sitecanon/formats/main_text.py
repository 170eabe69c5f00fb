"""A page's main text: what is left of it without its menus, header, footer and scripts."""

from hashlib import blake2b
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

MIN_TEXT_LENGTH = 50
"""A text with fewer characters, spaces aside, is next to none."""
UNSEEN_TAGS = ["script", "style", "noscript", "template"]
MEDIA = "img, svg, iframe, video, audio, object, embed, canvas, form"

_BOILERPLATE = "nav, aside, :is(header, footer):not(:is(main, [role=main], article, section) *)"
"""A header or a footer inside the main part, an article or a section is that part's, and stays (HTML-AAM, "banner")."""
_TEASERS = ":is(article, li):has(> a[href]), :is(article, li):has(:is(h1, h2, h3) > a[href]:not([href^='#']))"
_SCRIPTS = "script:not([type*=json i])"


class MainText(NamedTuple):
    digest: int | None = None
    """Equal for pages with the same main text, top headings and image names. None where there is no main text."""
    length: int = 0
    is_blank: bool = False
    """Whether the main part shows nothing at all."""
    is_bare: bool = False
    """Whether the main part has next to no text, and no image or form."""
    is_shell: bool = False
    """Whether the page has scripts, and next to no text without them."""
    is_list: bool = False
    """Whether most of the text is teasers for other pages."""


def read_main_text(document: LexborHTMLParser) -> MainText:
    """Digest a page's main text. This takes `document` apart."""
    body = document.body
    if not body:
        return MainText()
    has_scripts = document.css_first(_SCRIPTS) is not None
    document.strip_tags(UNSEEN_TAGS)
    is_sparse = has_scripts and len(_without_spaces(body)) < MIN_TEXT_LENGTH
    main = body.css_first("main, [role=main]") or body
    # Two tags may list the same posts, and differ only in a heading that lies outside the main part.
    headings = [_without_spaces(heading) for heading in body.css("h1:not(h1 h1)")]
    _remove(main.css(_BOILERPLATE))
    text = _without_spaces(main)
    is_bare = len(text) < MIN_TEXT_LENGTH and main.css_first(MEDIA) is None
    if not text:
        is_blank = is_bare and not any(headings)
        return MainText(is_blank=is_blank, is_bare=is_bare, is_shell=is_sparse or (has_scripts and is_blank))
    digest = blake2b("\n".join([text, *headings, *_media_files(main)]).encode(), digest_size=8).digest()
    teasers = main.css(_TEASERS)
    _remove(teasers)
    is_list = bool(teasers) and 2 * len(_without_spaces(main)) < len(text)
    number = int.from_bytes(digest, signed=True)
    return MainText(number, len(text), is_bare=is_bare, is_shell=is_sparse, is_list=is_list)


def _remove(nodes: list[LexborNode]) -> None:
    for node in nodes:
        node.decompose(recursive=False)


def _media_files(main: LexborNode) -> list[str]:
    """List the images, videos and frames, without the `../` by which copies at two depths would differ."""
    sources = (node.attrs.sget("data-src") or node.attrs.sget("src") for node in main.css("[src], [data-src]"))
    return [source.lstrip("./") for source in sources]


def _without_spaces(node: LexborNode) -> str:
    return "".join(node.text().replace(" ", "").split())  # Splitting alone would make a string of every word.
