"""A server that took a lost database for a first start would show empty boards, and its host would stop each agent."""

from django.conf import settings
from django.contrib.auth.models import User

from maiterm.common.home import Home
from maiterm.core.models import Token
from maiterm.core.queries.tokens import digest
from maiterm.embedded.schema import current_schema


def refuse_if_lost(home: Home) -> None:
    # Before any query: opening a missing file makes a new one.
    if not settings.DATABASE_URL:
        home.check_database()
    # With no tab to harm, pointing a data folder at another PostgreSQL database is the user's own business.
    if (home.has_tabs() if settings.DATABASE_URL else home.was_used()) and not _is_ours(home):
        raise home.data_lost("The database is empty, or is not the one that this data folder was used with.")


def _is_ours(home: Home) -> bool:
    if current_schema().is_empty:
        return False
    if home.has_tabs() and (connection := home.connection()):
        return Token.objects.filter(digest=digest(connection.host_token)).exists()
    return User.objects.exists()
