"""The demo agent's parts. tests/acceptance/ runs it whole."""

from maiterm.host.runtimes.demo.keys import Draft, Key, KeyReader
from maiterm.host.runtimes.demo.play import TOUR, Play, Step


def test_a_paste_that_arrives_in_pieces_is_one_paste_and_submits_nothing():
    reader = KeyReader()
    keys = [key for piece in ["\x1b[20", "0~one\rtwo\x1b[2", "01~\r"] for key in reader.feed(piece)]
    assert keys == [Key("paste", "one\ntwo"), Key("enter", "\r")]


def test_keys_edit_the_draft_at_the_cursor():
    draft = Draft()
    for key in KeyReader().feed("bd\x1b[Dcx\x7f\x1b[Ha\x05\x1b\re"):
        draft.edit(key)
    assert draft.text == "abcd\ne"


def test_steps_in_a_prompt_run_in_order_and_those_in_a_tools_arguments_wait():
    steps, _ = Play().respond('Please do:slow 2 do:tool createFollowUp {"prompt": "do:quit"}\n> do:clock')
    assert steps == [Step("slow", "2"), Step("tool", 'createFollowUp {"prompt": "do:quit"}'), Step("clock")]


def test_the_tour_knows_its_own_follow_up():
    steps, names = Play.read(TOUR).respond("⟦FOLLOW-UP⟧ mt-0123456789ab\nCheck the deploy (task #12).\nEnd.")
    assert names == {"check": "12"}
    assert any('"id": $check, "status": "done"' in step.argument for step in steps)
