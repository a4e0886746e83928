from django.utils import timezone

from maiterm.core.periodic import periodic
from maiterm.embedded import clock


@periodic(seconds=30)
def catch_up_with_the_clock() -> None:
    clock.catch_up(now=timezone.now())
