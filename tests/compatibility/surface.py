"""Prints, as JSON, the commands, tools and routes of whichever maiterm its interpreter imports.

Each entry has a name that starts with its parent's. An input may be `required` and have `choices`; a part of a reply
may be `promised`, which means always there, and `nullable`.
"""

import json
import os

import click
import django


def commands(command, name):
    yield name, {}
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    for parameter in command.params:
        choices = getattr(parameter.type, "choices", None)
        entry = {"parent": name, "required": parameter.required, "choices": choices and [*map(str, choices)]}
        entry["repeats"] = parameter.multiple or parameter.nargs == -1
        if parameter in arguments:
            yield f"{name} argument {arguments.index(parameter) + 1}", entry
            continue
        for flag in parameter.opts + parameter.secondary_opts:
            yield f"{name} {flag}", entry | {"type": "switch" if parameter.is_flag else "value"}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for inner in command.list_commands(context):
            yield from commands(command.get_command(context, inner), f"{name} {inner}")


def management_commands():
    from django.core import management

    for name, app in management.get_commands().items():
        if app.startswith("maiterm"):
            yield (parent := f"manage.py {name}"), {}
            for action in management.load_command_class(app, name).create_parser("manage.py", name)._actions:
                for flag in action.option_strings:
                    yield f"{parent} {flag}", {"parent": parent, "required": action.required}


def tools():
    from maiterm.mcp.tools import _tools

    for tool in _tools:
        yield from fields(tool.schema, f"tool {tool.name}", {}, reply=False)


def routes():
    from drf_spectacular.generators import SchemaGenerator

    document = SchemaGenerator().get_schema(public=True)
    shared = document["components"]["schemas"]
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            yield (route := f"{method.upper()} {path}"), {}
            for parameter in operation.get("parameters", []):
                name, required = f"{route} {parameter['in']} {parameter['name']}", parameter.get("required", False)
                yield from fields(parameter["schema"], name, shared, reply=False, parent=route, required=required)
            body = operation.get("requestBody", {})
            for content in body.get("content", {}).values():
                required = body.get("required", False)
                yield from fields(content["schema"], f"{route} body", shared, False, parent=route, required=required)
            for status, response in operation["responses"].items():
                yield (name := f"{route} reply {status}"), {"parent": route}
                for content in response.get("content", {}).values():
                    yield from fields(content["schema"], name, shared, reply=True, parent=route)


def fields(schema, name, shared, reply, within=(), **entry):
    if reference := schema.get("$ref"):
        if reference not in within:
            target = shared[reference.rpartition("/")[2]]
            yield from fields(target, name, shared, reply, (*within, reference), **entry)
        return
    if schema.get("nullable"):
        entry["nullable"] = True
    for part in (*schema.get("allOf", []), *schema.get("oneOf", []), *schema.get("anyOf", [])):
        yield from fields(part, name, shared, reply, within, **entry)
    if "type" in schema or not schema.keys() & {"allOf", "oneOf", "anyOf"}:
        yield name, entry | {"type": schema.get("type"), "reply": reply, "choices": schema.get("enum")}
    if "items" in schema:
        yield from fields(schema["items"], f"{name}[]", shared, reply, within, parent=name)
    for key, inner in schema.get("properties", {}).items():
        needed = {"promised" if reply else "required": key in schema.get("required", [])}
        yield from fields(inner, f"{name}.{key}", shared, reply, within, parent=name, **needed)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "maiterm.settings"
    django.setup()
    from maiterm.cli.main import maiterm

    print(json.dumps(dict([*commands(maiterm, "maiterm"), *management_commands(), *tools(), *routes()])))
