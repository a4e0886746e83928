import pytest

from maiterm.common.errors import Refused
from maiterm.mcp.arguments import array, read_arguments, record, typed

ROW = record("id", id=typed("integer"), note=typed("string"), ask=record("text", text=typed("string")))
SCHEMA = record(rows=array(ROW), ids=array(typed("integer")), ready=typed("boolean"), minutes=typed("number"))


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ({"ids": [42, "42", "#42", 42.0]}, {"ids": [42] * 4}),
        ({"ids": "[#1, #2]"}, {"ids": [1, 2]}),
        ({"ids": 7}, {"ids": [7]}),
        ({"ready": "false", "minutes": "1.5"}, {"ready": False, "minutes": 1.5}),
        ({"rows": '[{"id": "3", "note": 12}]'}, {"rows": [{"id": 3, "note": "12"}]}),
        ({"rows": {"id": 3, "ask": '{"text": "Why?"}'}}, {"rows": [{"id": 3, "ask": {"text": "Why?"}}]}),
        ({"rows": [{"id": 3, "note": "", "ask": {"text": ""}}], "ready": None, "ids": ""}, {"rows": [{"id": 3}]}),
    ],
)
def test_sloppy_arguments_are_read_as_meant(sent, meant):
    assert read_arguments(SCHEMA, sent) == meant


def test_one_refusal_names_every_problem():
    with pytest.raises(Refused) as refusal:
        read_arguments(SCHEMA, {"minutes": "soon", "colour": 1, "rows": [{"note": "a\x00"}], "ids": [True, 1e30]})
    for named in ("minutes must be a number", "colour is unknown", "rows[0].id is required", "NUL", "ids[0]", "ids[1]"):
        assert named in refusal.value.message
