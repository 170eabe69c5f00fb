"""HTML files written by hand."""

PROJECT = "https://user.github.io/project/"


def page(*head, body="Text", title="Page"):
    return f"<!doctype html><html><head><title>{title}</title>{''.join(head)}</head><body>{body}</body></html>"


def canonical(href):
    return f'<link rel="canonical" href="{href}">'


def linking(*hrefs):
    return page(body="".join(f'<a href="{href}">Link</a>' for href in hrefs))
