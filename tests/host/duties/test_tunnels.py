import pytest

from maiterm.common.home import Home
from maiterm.common.ssh import keep_tunnel
from maiterm.host.duties import tunnels
from tests.support.duties import eventually, running


@pytest.mark.parametrize(("ssh", "said"), [("/no/such/ssh", "No such file"), ('ssh "', "MAITERM_SSH is not a command")])
async def test_an_ssh_that_cannot_be_started_is_logged_once_and_tried_again(tmp_path, monkeypatch, caplog, ssh, said):
    monkeypatch.setenv("MAITERM_SSH", ssh)
    monkeypatch.setattr(tunnels, "LONGEST_PAUSE_SECONDS", 0)
    home = Home(tmp_path)
    keep_tunnel(home, "box", "-L", listen=1, to=2)
    async with running(tunnels, home):
        await eventually(lambda: said in caplog.text)
        monkeypatch.setenv("MAITERM_SSH", "sh -c 'echo mended >&2'")
        await eventually(lambda: "mended" in caplog.text)
    assert caplog.text.count(said) == 1
