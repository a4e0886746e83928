import pytest

from maiterm.host.services.log import LogWriter
from maiterm.stack.actions import lookups
from maiterm.stack.models import Lookup, Service
from tests.factories import HostFactory


@pytest.fixture
def add(api, project, tab):
    return lambda **body: api.post(f"projects/{project.pk}/services/", {"name": "api", "command": "make"} | body)


@pytest.fixture
def import_procfile(api, project, tmp_path, answering_host):
    def import_procfile(text):
        (tmp_path / "Procfile").write_text(text)
        return api.post(f"projects/{project.pk}/services/import/", {"path": str(tmp_path)}).json()

    return import_procfile


def test_a_new_service_takes_the_host_and_folder_of_the_projects_tab(add, tab, operator):
    HostFactory(owner=operator)
    added = add().json()
    assert (added["host"], added["folder"], added["state"]) == (tab.host_id, tab.folder, "stopped")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"name": " "}, "name is empty"),
        ({"name": "WEB"}, "already has a service"),
        ({"command": ""}, "a port or a URL to watch"),
        ({"command": "", "pattern": "up"}, "a port or a URL to watch"),
        ({"command": "ls \x1b[8m"}, "control character"),
        ({"folder": "src"}, "absolute path"),
        ({"port": 0}, "from 1 to 65535"),
        ({"port": 80, "pattern": "up"}, "one readiness check"),
        ({"url": "file:///etc/hosts"}, "url must be"),
        ({"url": "http://me:secret@localhost/"}, "url must be"),
        ({"url": "http://localhost:port/"}, "url must be"),
        ({"pattern": "("}, "not a regular expression"),
    ],
)
def test_a_bad_definition_is_refused_by_its_cause(add, web, body, cause):
    assert cause in add(**body).json()["message"]
    assert Service.objects.count() == 1


def test_a_service_is_edited_only_while_it_is_not_running(api, web):
    address = f"services/{web.pk}/"
    assert api.patch(address, {"port": None, "pattern": "up"}).json()["readiness"] == "output matching up"
    api.post(f"{address}start/")
    assert api.patch(address, {"command": "other"}).json()["code"] == "service_running"


def test_a_procfile_is_copied_in_and_never_read_again_to_run(import_procfile, tmp_path, api, host_end):
    imported = import_procfile("# dev\r\nweb: serve -b :$PORT\r\n\r\ndocs: docs ${PORT}\nworker:  celery worker\n")
    assert [(row["outcome"], row["service"]["port"], row["service"]["state"]) for row in imported] == [
        ("added", 5100, "stopped"),
        ("added", 5200, "stopped"),
        ("added", None, "stopped"),
    ]
    (tmp_path / "Procfile").write_text("web: something else")
    api.post(f"services/{imported[0]['service']['id']}/start/")
    row = host_end.section("services")[0]
    assert (row["command"], row["folder"]) == ("serve -b :$PORT", str(tmp_path.resolve()))


def test_importing_again_updates_what_changed(import_procfile):
    import_procfile("web: serve $PORT\nworker: work")
    again = import_procfile("web: serve --fast $PORT\nworker: work")
    assert [(row["outcome"], row["service"]["port"]) for row in again] == [("updated", 5100), ("unchanged", None)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: b\nnonsense", "Line 2"),
        ("a: b\nA: c", "repeats a name"),
        ("# nothing", "no command"),
        ("a: b\nc: \0", "NUL"),
    ],
)
def test_a_bad_procfile_adds_nothing(import_procfile, text, cause):
    assert cause in import_procfile(text)["message"]
    assert not Service.objects.exists()


@pytest.mark.usefixtures("answering_host")
def test_a_log_is_fetched_from_its_host_and_not_kept(api, web, tmp_path):
    (tmp_path / str(web.pk)).mkdir()
    LogWriter(tmp_path / str(web.pk)).write(b"\x1b[31mone\x1b[0m\ntwo\n")
    assert api.get(f"services/{web.pk}/log/").json() == {"text": "one\ntwo\n", "end": 17, "shortened": False}
    assert api.get(f"services/{web.pk}/log/?after=13").json()["text"] == "two\n"
    assert not Lookup.objects.exists()


def test_a_host_that_does_not_answer_is_named(api, web, monkeypatch):
    monkeypatch.setattr(lookups, "ANSWER_SECONDS", 0)
    reply = api.get(f"services/{web.pk}/log/")
    assert (reply.status_code, reply.json()["code"]) == (409, "host_away")
    assert not Lookup.objects.exists()
