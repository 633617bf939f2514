from simtlab.driver.source_files import SourceFiles
from simtlab.simulator.results import Finding

FIRST, SECOND = "int one;\nint two;\n", "int three;\nint four;\n"


def test_places_and_words_follow_the_files_that_a_host_has_joined(tmp_path):
    (tmp_path / "first.h").write_text(FIRST)
    (tmp_path / "second.cl").write_text(SECOND, "utf-16")
    files = SourceFiles()
    files.hints[tmp_path] = None
    files.add({"<program 1>": f"#define N 1\n{FIRST}{SECOND}"})
    found = Finding(
        "kind", "<program 1>", 5, 1, "see line 4, <program 1>:3", 1, (0, 0, 0), fix="edit line 2"
    )
    moved = files.relocate(found)
    assert (moved.file, moved.line) == (str(tmp_path / "second.cl"), 2)
    assert moved.message == f"see line 1, {tmp_path}/first.h:2"
    assert moved.fix == "edit line 1 of first.h"
    copy, line = files.locate("<program 1>", 1)
    assert files.texts[copy].splitlines()[line - 1] == "#define N 1"
