import http.client
import json
import ssl
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from tests.support import nginx
from tests.support.installation import Installation

pytestmark = pytest.mark.cluster


def test_the_how_tos_proxy_passes_webhooks_and_nothing_else(tmp_path):
    with Installation(tmp_path) as maiterm, nginx.Nginx(maiterm.port, nginx.HOW_TO.with_name("webhooks.md")) as proxy:
        webhook = json.loads(maiterm.cli("webhooks", "add", "deploy", "--json").stdout)
        trust = ssl.create_default_context(cafile=proxy.folder / "certificate.pem")
        trust.check_hostname, trust.verify_flags = False, ssl.VERIFY_DEFAULT

        def status(method, path, secret):
            with closing(http.client.HTTPSConnection("127.0.0.1", proxy.port, context=trust)) as connection:
                connection.request(method, path, headers={"Authorization": f"Bearer {secret}"})
                return connection.getresponse().status

        assert status("POST", urlsplit(webhook["url"]).path, webhook["secret"]) == 200
        token = maiterm.home.connection().operator_token
        for path in ("/healthz", "/admin/", "/mcp", "/api/v1/sign-in-links/", "/webhooks/../api/v1/sign-in-links/"):
            assert status("POST", path, token) == 404, path
