import pytest

from maiterm.host.services import log
from maiterm.host.services.log import LogWriter, read_log


@pytest.fixture(autouse=True)
def _small_segments(monkeypatch):
    monkeypatch.setattr(log, "SEGMENT_BYTES", 100)


def test_a_log_takes_a_bounded_amount_of_disk_and_its_end_reads_as_whole_lines(tmp_path):
    writer = LogWriter(tmp_path)
    for number in range(1000):
        writer.write(b"line %03d\n" % number)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 2 * 109
    assert read_log(tmp_path, size=22) == ("line 998\nline 999\n", 9000, True)


def test_a_reader_that_keeps_up_gets_every_line_once_across_segments_and_runs(tmp_path):
    seen, end = "", 0
    for number in range(100):
        LogWriter(tmp_path).write(b"line %d\n" % number)
        if number % 3 == 0:
            text, end, shortened = read_log(tmp_path, size=50, after=end)
            seen += text
            assert not shortened
    assert seen == "".join(f"line {number}\n" for number in range(100))
    assert read_log(tmp_path, size=50, after=end) == ("", end, False)


def test_a_service_that_never_ran_has_an_empty_log(tmp_path):
    assert read_log(tmp_path / "none", size=50) == ("", 0, False)
