"""Reading a Django project's rows in the same state, whichever request's thread does it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def outside_any_request() -> Iterator[None]:
    """Set aside the language, time zone, URLconf and script prefix that Django keeps for the current request.

    `reverse` and translated fields read them, so the rows would otherwise depend on who asked first.
    """
    if "django.apps" not in sys.modules or not sys.modules["django.apps"].apps.ready:
        yield
        return
    from django.conf import settings
    from django.urls import get_script_prefix, get_urlconf, set_script_prefix, set_urlconf
    from django.utils import timezone, translation

    urlconf = get_urlconf()
    prefix = get_script_prefix()
    set_urlconf(None)
    set_script_prefix(settings.FORCE_SCRIPT_NAME or "/")
    try:
        with translation.override(settings.LANGUAGE_CODE), timezone.override(None):
            yield
    finally:
        set_urlconf(urlconf)
        set_script_prefix(prefix)
