import os

from hypothesis import given
from hypothesis import strategies as st

from maiterm.host.scripts.output import Mask
from maiterm.host.scripts.runner import Runner

VARIABLES = {"SHORT": "hunter2", "LONG": "hunter2-and-more", "EMPTY": "", "KEY": "first line\nsecond line\n"}


@given(st.integers(1, 30))
def test_a_value_is_masked_however_the_stream_is_cut(size):
    data, mask = b"a hunter2-and-more b hunter2hunter2 second line hunter", Mask(VARIABLES)
    masked = b"".join(mask.feed(data[start : start + size]) for start in range(0, len(data), size)) + mask.rest()
    assert masked == b"a [$LONG] b [$SHORT][$SHORT] [$KEY] hunter"


async def test_no_part_of_a_value_survives_shortening_or_colours(tmp_path):
    script = r'printf "zq\033[1mx-zqx\n"; for n in $(seq 2000); do printf %s "$TOKEN"; done'
    outcome = await Runner(tmp_path / "watch").run(
        follow_up=1,
        script=script,
        folder=str(tmp_path.resolve()),
        timeout_seconds=60,
        path=os.environ["PATH"],
        variables={"TOKEN": "zqx-zqx"},
        masked=["TOKEN"],
    )
    assert outcome.truncated
    assert outcome.output.startswith("[$TOKEN]\n[$TOKEN]")
    assert not set("zqx") & set(outcome.output)
