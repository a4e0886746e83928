from tasks_app.diff_pages import laid_out
from tests.support.repositories import git, repository


def test_each_file_is_named_numbered_coloured_and_folded_for_its_reason(tmp_path):
    repository(tmp_path, {"pick.py": "x = 1\ny = 2\n", "old name": "Kept as it is.\n"})
    (tmp_path / "old name").rename(tmp_path / "new name")
    files = {
        "pick.py": "x = 1\nif y: '\u202e\U000e0041'\n",
        'a "b"\n': "++ c\n",
        "uv.lock": "a\n",
        "z": "\0",
        "big": "a\n" * 600,
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    git(tmp_path, "add", "-A")
    found = {file["path"]: file for file in laid_out(git(tmp_path, "diff", "--cached", "-M"))}
    assert {path: (file["status"], file["folded"], file["added"]) for path, file in found.items()} == {
        'a "b"\n': ("new", "", 1),
        "big": ("new", "large", 600),
        "new name": ("renamed from old name", "", 0),
        "pick.py": ("", "", 1),
        "uv.lock": ("new", "generated", 1),
        "z": ("new", "binary", 0),
    }
    assert found["pick.py"]["lines"][2:] == [
        ("-", 2, None, [("", "y = "), ("number", "2")]),
        ("+", None, 2, [("keyword", "if"), ("", " y: "), ("string", "'⟨U+202E⟩⟨U+E0041⟩'")]),
    ]
