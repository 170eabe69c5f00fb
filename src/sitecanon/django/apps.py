from django.apps import AppConfig


class SitecanonConfig(AppConfig):  # type: ignore[misc]
    name = "sitecanon.django"
    label = "sitecanon"
