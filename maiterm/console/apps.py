from importlib import import_module

from django.apps import AppConfig
from django.contrib import admin


class ConsoleConfig(AppConfig):
    name = "maiterm.console"

    def ready(self) -> None:
        admin.site.site_title = admin.site.site_header = "maiterm"
        import_module("maiterm.console.screens")  # registers its end of the host link
