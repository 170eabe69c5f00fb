"""The phrases that several checks share. Each takes one row of a query, and reads the columns that it names."""

from sitecanon.audit.check import Values

NOINDEX_CARRIERS = {
    "meta": "a meta tag",
    "header": "its X-Robots-Tag header",
    "meta_date": "a past unavailable_after date in a meta tag",
    "header_date": "a past unavailable_after date in its X-Robots-Tag header",
}


def noindex_carrier(values: Values) -> str:
    """Say what marks a page noindex, from `noindex_by`."""
    return NOINDEX_CARRIERS.get(values["noindex_by"], "")


def expected_response(values: Values) -> str:
    """Say what a URL should answer, from `expected_status` and `expected_redirect`."""
    redirect = f" to {values['expected_redirect']}" if values["expected_redirect"] else ""
    return f"{values['expected_status']}{redirect}"


def redirect_steps(values: Values) -> str:
    """Spell out a redirect's `chain` of URLs, with their `statuses`."""
    steps = zip(values["chain"], values["statuses"], strict=True)
    return " -> ".join(url if status is None else f"{url} ({status})" for url, status in steps)


def redirect_end(values: Values) -> str:
    """Start a clause about the `target` at which an old URL ends. It is empty where the URL takes no `steps`."""
    return f"ends at {values['target']}, which " if values["steps"] else ""


def robots_absence(values: Values) -> str:
    """End a sentence with why a host has no robots.txt, if its `robots_status` says that it has none."""
    status = values["robots_status"]
    return f", because the server answers {status} for it" if status >= 300 else ""


def canonical_end(values: Values) -> str:
    """Start a clause about the canonical `target` or, if it takes `steps`, about the `end_url` of its redirects."""
    return f"{values['target']} redirects to {values['end_url']}, which" if values["steps"] else str(values["target"])
