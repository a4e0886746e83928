import pytest

from tests.support.installation import Installation
from tests.support.servers import Postgres, Redis

pytestmark = pytest.mark.cluster


def test_the_one_process_server_runs_on_postgres_and_redis_from_its_first_start(tmp_path):
    with Postgres() as postgres, Redis() as redis:
        urls = {"MAITERM_DATABASE_URL": postgres.url, "MAITERM_REDIS_URL": redis.url}
        with Installation(tmp_path, environment=urls) as maiterm:
            tab = maiterm.demo()
            follow_up = maiterm.post(f"tabs/{tab.id}/follow-ups/", prompt="Look again", in_minutes=5)["id"]
            maiterm.make_due(follow_up)
            tab.wait_for_follow_up(follow_up)
            assert len(tab.transcript.prompts("Look again")) == 1
            assert not maiterm.home.database.exists()
