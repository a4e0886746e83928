"""The floor: the least that a Django view can do for each call, on maiterm's tables, database settings and server.

It has no middleware, token, rule or change log. Django gives each ordinary view a new thread and so a new database
connection; under /kept/ the same queries run on one thread, which keeps its connection.
"""

import json
from concurrent.futures import ThreadPoolExecutor

import django
from asgiref.sync import sync_to_async
from django.apps import apps
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.http import JsonResponse
from django.urls import path

from maiterm.common.environment import use_own_settings

use_own_settings()
django.setup()
settings.MIDDLEWARE, settings.ROOT_URLCONF = [], __name__
tasks = apps.get_model("tasks_app", "Task").objects
_thread = ThreadPoolExecutor(1)


def ready(project):
    return list(tasks.filter(project_id=project, ready_for=0).order_by("rank", "id").values_list("id", "title")[:100])


def create(project, title, detail):
    return [tasks.create(project_id=project, title=title, detail=detail, lane="todo", rank=0).pk]


def update(project, id, lane):
    return [tasks.filter(pk=id).update(stored_lane=lane, lane=lane)]


def view(request, name):
    query = {"ready": ready, "create": create, "update": update}[name]
    return JsonResponse(query(**json.loads(request.body)), safe=False)


async def view_on_one_thread(request, name):
    return await sync_to_async(view, thread_sensitive=False, executor=_thread)(request, name)


urlpatterns = [path("plain/<name>", view), path("kept/<name>", view_on_one_thread)]
application = get_asgi_application()
