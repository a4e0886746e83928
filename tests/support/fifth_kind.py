"""A kind of decision that no front end has heard of: each tab named "thirsty" asks to be watered."""

import subprocess
import sys

from django.apps import AppConfig

from tests.support.installation import Installation


class WithFifthKind(Installation):
    def start(self):
        command = [sys.executable, "-I", "-m", __name__, "up", "--port", str(self.port)]
        with (self.root / "server.log").open("w") as log:
            self._server = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
        self.wait_for(lambda: self.host_pid, "the host")
        self.wait_for_host()
        return self

    def close(self):
        super().close()
        self._server.wait()


class FifthKind(AppConfig):
    name = "tests.support.fifth_kind"

    def ready(self):
        from rest_framework import serializers

        from approvals_app import kinds
        from approvals_app.queries.decisions import Decision, origin
        from maiterm.core.actors import Actor
        from maiterm.core.controls import Control, offer, part
        from maiterm.core.queries.tabs import tabs_for
        from maiterm.core.tab_controls import owns_tab

        water = Control("water", "Water it", "PATCH tabs/{id}/", [owns_tab], asks="name", hint="Its new name")
        fell = Control("fell", "Fell it", "POST tabs/{id}/close/", [owns_tab], confirm="It will not grow back.")

        class Thirst(serializers.Serializer):
            litres = serializers.IntegerField()

        def rows(user, tab_id):
            return [
                Decision(
                    kind="thirst",
                    id=tab.pk,
                    at=tab.created_at,
                    title="A tree is thirsty",
                    text="Its leaves <b>droop</b>.",
                    parts=part("fine", "It has not rained."),
                    body={"litres": 3},
                    **origin(tab),
                    **offer([water, fell], Actor.human(user), tab, tab.pk, letter="w"),
                )
                for tab in tabs_for(user).filter(name="thirsty", state="open")
                if tab_id in (None, tab.pk)
            ]

        kinds.register(kinds.Kind("thirst", rows, lambda ids: ids, body=Thirst))


if __name__ == "__main__":
    from maiterm import manage, settings

    settings.INSTALLED_APPS.append("tests.support.fifth_kind.FifthKind")
    manage.main()
