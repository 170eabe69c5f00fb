"""`{% load sitecanon %}`."""

from django.template import Context, Library
from django.utils.safestring import mark_safe

from sitecanon.django.project import decide_request

register = Library()


def sitecanon_head(context: Context) -> object:
    """Render the robots, canonical and hreflang tags. Without a request, as in `500.html`, there are none."""
    request = getattr(context, "request", None) or context.get("request")
    if request is None:
        return ""
    decision = getattr(request, "sitecanon", None) or decide_request(request)
    return mark_safe(decision.head_tags())  # It escapes every value.


register.simple_tag(sitecanon_head, takes_context=True)
