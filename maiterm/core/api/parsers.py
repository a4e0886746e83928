from typing import Any

from rest_framework.exceptions import ParseError
from rest_framework.parsers import JSONParser

from maiterm.common import limits


class JsonParser(JSONParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return limits.shallow("The JSON", super().parse(*args, **kwargs))
        except RecursionError:
            raise ParseError("The JSON is nested too deeply.") from None
