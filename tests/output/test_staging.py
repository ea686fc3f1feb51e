import errno
import hashlib
import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest

from ecohealth.errors import InputError
from ecohealth.output.ledger import LEDGER
from ecohealth.output.staging import check_destination, staged_file, staged_folder

FIRST = {
    "results.csv": "1",
    "model.json": "m",
    "maps/2000.png": "a",
    "shp/a.shp": "s",
    "shp/a.dbf": "d",
}
SECOND = {
    "results.csv": "2",
    "model.json": "m",
    "new/b.png": "b",
    "shp/a.shp": "S",
    "shp/a.dbf": "D",
}


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def run(destination, files, command="run", **options):
    notices = []
    with staged_folder(destination, command=command, notify=notices.append, **options) as folder:
        assert not list(folder.iterdir())
        fill(folder, files)
    return notices


def check(destination, inputs=()):
    check_destination(destination, inputs, command="run")


def everything(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def files(folder):
    return {
        path.relative_to(folder).as_posix(): content.decode()
        for path, content in everything(folder).items()
        if content and path.name != LEDGER
    }


@pytest.fixture
def earlier(tmp_path):
    destination = tmp_path / "结果 [1]"
    run(destination, FIRST)
    return destination


def test_a_rerun_removes_our_stale_files_and_no_others(earlier):
    theirs = {"notes.txt": "mine", "composites/2000.tif": "cache"}
    fill(earlier, theirs)
    assert run(earlier, SECOND) == []
    assert files(earlier) == SECOND | theirs
    assert not (earlier / "maps").exists()


@pytest.mark.parametrize("fault", [KeyboardInterrupt, OSError(errno.ENOSPC, "No space left")])
def test_a_failure_while_writing_changes_nothing(earlier, tmp_path, fault):
    before = everything(tmp_path)
    for destination in (earlier, tmp_path / "not" / "yet"):
        with (
            pytest.raises((KeyboardInterrupt, InputError)) as caught,
            staged_folder(destination, command="run") as folder,
        ):
            fill(folder, SECOND)
            raise fault
        assert caught.type is KeyboardInterrupt or "Free some space" in str(caught.value)
    assert everything(tmp_path) == before


@pytest.mark.parametrize("after_moving", [False, True])
@pytest.mark.parametrize("fault", [KeyboardInterrupt, PermissionError])
def test_a_failure_at_any_move_changes_nothing(earlier, monkeypatch, fault, after_moving):
    fill(earlier, {"results.csv": "edited"})
    before, rename = everything(earlier), Path.rename
    for failing in range(12):  # The ledger out and in, five files out, five files in.
        calls = iter(range(99))

        def faulty(source, target, calls=calls, failing=failing):
            fails = next(calls) == failing
            if after_moving or not fails:
                rename(source, target)
            if fails:
                raise fault

        monkeypatch.setattr(Path, "rename", faulty)
        with pytest.raises((KeyboardInterrupt, InputError)):
            run(earlier, SECOND)
        assert everything(earlier) == before


def lock(monkeypatch, method, locked):
    original = getattr(Path, method)

    def refusing(path, *args, **options):
        if locked(path, *args):
            raise PermissionError(errno.EACCES, "Used by another process", str(path))
        return original(path, *args, **options)

    monkeypatch.setattr(Path, method, refusing)


def test_a_locked_file_is_named_early_and_late(earlier, monkeypatch):
    lock(monkeypatch, "rename", lambda path, _: path == earlier / "results.csv")
    lock(monkeypatch, "open", lambda path, *mode: path.name == "results.csv" and mode == ("r+b",))
    for attempt in (lambda: check(earlier), lambda: run(earlier, SECOND)):
        with pytest.raises(InputError, match=r"results\.csv: Used by.*Close it.*Excel"):
            attempt()
    assert files(earlier) == FIRST


def test_earlier_results_that_cannot_be_put_back_are_rescued(earlier, monkeypatch):
    lock(monkeypatch, "rename", lambda _, target: target == earlier / "shp/a.shp")
    lock(monkeypatch, "replace", lambda _, target: target == earlier / "maps/2000.png")
    with pytest.raises(InputError, match="rescued"):
        run(earlier, SECOND)
    assert sorted(files(earlier).values()) == sorted(FIRST.values())


def test_an_edited_result_is_kept_with_its_whole_dataset(earlier):
    fill(earlier, {"results.csv": "edited", "shp/a.dbf": "edited too", "shp/a.qix": "index"})
    (notice,) = run(earlier, SECOND)
    (kept,) = (earlier / "edited").iterdir()
    assert files(kept) == {
        "results.csv": "edited",
        "shp/a.dbf": "edited too",
        "shp/a.shp": "s",
        "shp/a.qix": "index",
    }
    assert {n: text for n, text in files(earlier).items() if not n.startswith("edited")} == SECOND
    assert str(kept) in notice.en
    fill(earlier, {"results.csv": "again"})
    run(earlier, SECOND)
    assert {"edited", "again"} <= set(files(earlier / "edited").values())


def test_an_edited_stale_file_stays_and_blocks_no_later_run(earlier):
    fill(earlier, {"maps/2000.png": "edited"})
    run(earlier, SECOND)
    assert files(earlier) == SECOND | {"maps/2000.png": "edited"}
    run(earlier, FIRST)
    assert list(files(earlier / "edited").values()) == ["edited"]


@pytest.mark.parametrize(
    ("statements", "kept"),
    [("pragma journal_mode=wal; pragma journal_mode=delete", False), ("update t set a = 2", True)],
)
def test_a_geopackage_counts_as_edited_only_if_its_content_changed(tmp_path, statements, kept):
    def execute(folder, script):
        with closing(sqlite3.connect(folder / "results.gpkg")) as database:
            database.executescript(script)
        return (folder / "results.gpkg").read_bytes()

    with staged_folder(tmp_path, command="run") as folder:
        before = execute(folder, "create table t (a); insert into t values (1)")
    assert execute(tmp_path, statements) != before
    assert bool(run(tmp_path, {"results.gpkg": "new" * 100})) == kept


def test_a_users_file_of_the_same_name_stops_everything(earlier, tmp_path):
    fill(earlier, {"new/b.png": "mine"})
    with pytest.raises(InputError, match=r"b\.png was not written by ecohealth"):
        run(earlier, SECOND)
    assert files(earlier) == FIRST | {"new/b.png": "mine"}
    fill(tmp_path, {"results.csv": "mine"})
    with pytest.raises(InputError, match="not written by ecohealth"):
        check(tmp_path)


def test_inputs_are_never_replaced_or_removed(earlier):
    with pytest.raises(InputError, match="is an input"):
        check(earlier, [earlier / "maps" / ".." / "results.csv"])
    with pytest.raises(InputError, match=r"a\.dbf is an input"):
        run(earlier, SECOND, inputs=[earlier / "shp/a.shp"])
    run(earlier, SECOND, inputs=[earlier / "maps/2000.png"])
    assert files(earlier) == SECOND | {"maps/2000.png": "a"}


def test_the_folders_own_model_can_be_the_standard_while_it_stays_the_same(earlier):
    inputs = [earlier / "model.json"]
    check(earlier, inputs)
    run(earlier, SECOND, inputs=inputs)
    assert files(earlier) == SECOND
    with pytest.raises(InputError, match=r"model\.json is an input"):
        run(earlier, SECOND | {"model.json": "other"}, inputs=inputs)
    assert run(earlier, {"model.json": "other"}) == []


@pytest.mark.parametrize("damage", ["", "[1]", "null", "{"])
def test_with_a_damaged_ledger_no_file_is_taken_for_ours(earlier, damage):
    fill(earlier, {LEDGER: damage})
    with pytest.raises(InputError, match="not written by ecohealth"):
        run(earlier, SECOND)


def test_a_ledger_reaches_nothing_outside_its_folder(earlier, tmp_path):
    fill(tmp_path, {"outside.csv": "1"})
    ledger = json.loads((earlier / LEDGER).read_text(encoding="utf-8"))
    ledger["files"]["../outside.csv"] = ledger["files"]["results.csv"]
    fill(earlier, {LEDGER: json.dumps(ledger)})
    run(earlier, SECOND)
    assert (tmp_path / "outside.csv").exists()


def test_abandoned_work_is_cleared_and_work_in_progress_is_not(earlier):
    abandoned = [".ecohealth-0123abcd", ".ecohealth-writing-0123abcd", ".ndvi-0123456789ab"]
    theirs = {".ndvi-notes/x": "mine"}
    fill(earlier, {f"{name}/x": "killed" for name in abandoned} | theirs)
    with staged_file(earlier / "table.csv") as staged:
        staged.write_text("running")
        run(earlier, SECOND)
        with ThreadPoolExecutor() as pool:
            pool.submit(run, earlier, SECOND).result()
    assert files(earlier) == SECOND | theirs | {"table.csv": "running"}


def test_checking_leaves_nothing_and_refuses_a_file(tmp_path):
    check(tmp_path / "a" / "b")
    assert everything(tmp_path) == {}
    fill(tmp_path, {"a": "file"})
    for destination in (tmp_path / "a", tmp_path / "a" / "b"):
        with pytest.raises(InputError, match="-o"):
            check(destination)


def test_a_single_file_is_replaced_only_on_success(tmp_path):
    path = tmp_path / "new" / "out.csv"
    for text in "12":
        with staged_file(path) as staged:
            staged.write_text(text, encoding="utf-8")
    with pytest.raises(KeyboardInterrupt), staged_file(path) as staged:
        staged.write_text("3", encoding="utf-8")
        raise KeyboardInterrupt
    assert everything(tmp_path) == {path.parent: False, path: b"2"}


def test_a_folder_of_tiles_protects_only_what_is_read(tmp_path):
    fill(tmp_path, dict.fromkeys(["a.tif", "legend.csv", "out.csv"], "old"))
    inputs = [tmp_path, tmp_path / "legend.csv"]
    with staged_file(tmp_path / "out.csv", inputs=inputs) as staged:
        staged.write_text("new", encoding="utf-8")
    for path in tmp_path / "a.tif", tmp_path / "legend.csv":
        with pytest.raises(InputError, match="among the inputs"), staged_file(path, inputs=inputs):
            pass
    assert files(tmp_path) == {"a.tif": "old", "legend.csv": "old", "out.csv": "new"}


def test_writing_a_table_loads_no_map_library():
    code = (
        "import sys, ecohealth.output.staging, ecohealth.output.csv_file;"
        "sys.exit(bool({'geopandas', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def write_file(path, text="single"):
    with staged_file(path) as staged:
        staged.write_text(text, encoding="utf-8")


@pytest.mark.parametrize("names", [["results.csv"], ["summary.csv"]])
def test_another_commands_folder_is_refused_until_it_is_emptied(earlier, names):
    before, theirs = everything(earlier), dict.fromkeys(names, "theirs")
    with pytest.raises(InputError, match=r"results of `ecohealth run`.*-o"):
        run(earlier, theirs, "spatial")
    assert everything(earlier) == before
    for name in FIRST:
        (earlier / name).unlink()
    run(earlier, theirs, "spatial")
    assert files(earlier) == theirs


@pytest.mark.parametrize(
    ("owner", "name"), [("run", "run.json"), ("reproduce", "summary.csv"), ("spatial", "moran.csv")]
)
def test_a_folder_of_the_first_release_belongs_to_the_command_that_wrote_it(tmp_path, owner, name):
    fill(tmp_path, {name: "1", LEDGER: json.dumps({name: hashlib.sha256(b"1").hexdigest()})})
    for other in {"run", "reproduce", "spatial"} - {owner}:
        with pytest.raises(InputError, match=f"ecohealth {owner}"):
            run(tmp_path, SECOND, other)
    with pytest.raises(InputError, match=f"ecohealth {owner}"):
        write_file(tmp_path / name)
    assert run(tmp_path, SECOND, owner) == []
    assert files(tmp_path) == SECOND


def test_folders_inside_each_other_keep_their_own_results(earlier):
    with pytest.raises(InputError, match=r"2000\.png was not written"):
        run(earlier / "maps", {"2000.png": "inner"}, "spatial")
    run(earlier / "maps", {"results.csv": "inner"}, "spatial")
    run(earlier, SECOND)
    assert files(earlier) == SECOND | {"maps/results.csv": "inner"}
    with pytest.raises(InputError, match=r"results\.csv was not written"):
        run(earlier, {"maps/results.csv": "outer"})


@pytest.mark.parametrize("name", ["results.csv", "maps/2000.png", "maps/../shp/a.dbf"])
def test_a_single_file_replaces_no_recorded_result_even_if_edited(earlier, name):
    fill(earlier, {"shp/a.dbf": "edited"})
    before = everything(earlier)
    with pytest.raises(InputError, match="is a result of `ecohealth run`"):
        write_file(earlier / name)
    assert everything(earlier) == before


def test_a_single_file_spares_a_result_that_arrives_while_it_is_made(tmp_path):
    with (
        pytest.raises(InputError, match="is a result"),
        staged_file(tmp_path / "results.csv") as new,
    ):
        new.write_text("single")
        run(tmp_path, FIRST)
    assert files(tmp_path) == FIRST


def test_a_single_file_in_a_deleted_results_place_is_no_longer_the_runs(earlier):
    (earlier / "results.csv").unlink()
    for text in "ab":
        write_file(earlier / "results.csv", text)
    with pytest.raises(InputError, match="not written by"):
        run(earlier, SECOND)
    assert files(earlier) == FIRST | {"results.csv": "b"}


def test_a_second_writer_is_refused_and_disturbs_nothing(earlier):
    code = "import sys, pathlib, ecohealth.output.staging as s\n"
    code += "s.check_destination(pathlib.Path(sys.argv[1]), command='run')"
    with staged_folder(earlier, command="run") as folder, ThreadPoolExecutor() as pool:
        fill(folder, SECOND)
        with pytest.raises(InputError, match="Another ecohealth command"):
            pool.submit(run, earlier / ".." / earlier.name, FIRST).result()
        other = subprocess.run([sys.executable, "-c", code, earlier], capture_output=True)
        assert b"Another ecohealth command" in other.stderr
    assert files(earlier) == SECOND


def states_during(action, folder, copies, monkeypatch):
    """Copies of the folder, as a kill before or after each change to the disk would leave it."""
    states = []

    def copy():
        states.append(copies / str(len(states)))
        shutil.copytree(folder, states[-1], ignore=shutil.ignore_patterns("*.lock"))

    def copying(original):
        def change(*arguments, **options):
            copy()
            result = original(*arguments, **options)
            copy()
            return result

        return change

    with monkeypatch.context() as patch:
        for name in "rename", "replace", "unlink":
            patch.setattr(Path, name, copying(getattr(Path, name)))
        action()
    return states


def test_after_a_kill_at_any_step_the_next_run_finds_whole_results(earlier, tmp_path, monkeypatch):
    states = states_during(lambda: run(earlier, SECOND), earlier, tmp_path / "a", monkeypatch)
    mixed = [state for state in states if files(state).get("results.csv") == "2"]
    # The repair can be killed too.
    states += states_during(lambda: check(mixed[0]), mixed[0], tmp_path / "b", monkeypatch)
    assert len(states) > 30
    for state in states:
        if (state / "results.csv").exists():
            with pytest.raises(InputError, match="is a result"):
                write_file(state / "results.csv")
        check(state)
        assert files(state) in (FIRST, SECOND)
        assert run(state, SECOND) == []
        assert files(state) == SECOND


def test_an_edit_made_after_a_kill_is_kept(earlier, tmp_path, monkeypatch):
    states = states_during(lambda: run(earlier, SECOND), earlier, tmp_path / "a", monkeypatch)
    for state in states:
        fill(state, {"results.csv": "mine"})
        with suppress(InputError):
            run(state, SECOND)
        assert "mine" in [text for name, text in files(state).items() if name[0] != "."]


SIGNALLED = """
import os, pathlib, sys
from ecohealth.output.staging import staged_folder
rename = pathlib.Path.rename
def signalling(source, target):
    rename(source, target)
    if source.parent.name == "new" and source.name == "results.csv":
        os.kill(os.getpid(), int(sys.argv[2]))
pathlib.Path.rename = signalling
with staged_folder(pathlib.Path(sys.argv[1]), command="run") as folder:
    for name in "results.csv", "second.csv":
        (folder / name).write_text("2")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_signal_during_the_moves_ends_the_process_and_spares_the_results(earlier, name):
    before, number = everything(earlier), signal.Signals[name]
    # A test run under nohup would pass on its deafness to SIGHUP.
    code = "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)" + SIGNALLED
    ended = subprocess.run([sys.executable, "-c", code, earlier, str(number.value)])
    assert ended.returncode == -number
    if name == "SIGKILL":
        check(earlier)
    assert everything(earlier) == before


def test_a_file_that_cannot_be_read_is_not_blamed_on_the_output(tmp_path):
    for staged in staged_file(tmp_path / "a.csv"), staged_folder(tmp_path, command="run"):
        with pytest.raises(InputError, match=r"input\.tif: cannot read it"), staged:
            (tmp_path / "input.tif").read_bytes()
