from django.contrib import admin
from django.urls import path

from maiterm.console.phone import pairing, shell

app_name = "phone"

urlpatterns = [
    path("phone/", shell.page, name="page"),
    path("phone/worker.js", shell.worker, name="worker"),
    path("phone/manifest.webmanifest", shell.manifest, name="manifest"),
    path("admin/pair/", admin.site.admin_view(pairing.pair), name="pair"),
]
