import json
import sqlite3
from contextlib import closing

import pytest

from briefing.store.workspace import environment
from tests.running import run_command


def test_prepare_prints_the_briefing_and_keeps_progress_apart(tmp_path):
    done = run_command(tmp_path / "home", "prepare", "Brindlewick Foods", "-a", "Priya Raman", "--sample", "--json")
    assert done.returncode == 0
    assert json.loads(done.stdout)["markdown"].startswith("# Brindlewick Foods: briefing")
    assert "Searching and reading" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["prepare"], {}, "Missing argument 'COMPANY'"),
        (["prepare", " "], {}, "Type the company's name"),
        (["prepare", "Acme", "--template", "Party"], {}, "Choose one of: General"),
        (["backup", "no-such-folder"], {}, "There is no database at"),
        (["prepare", "Acme"], {"BRIEFING_PAGE_SECONDS": "soon"}, "BRIEFING_PAGE_SECONDS is not valid"),
    ],
)
def test_wrong_usage_ends_with_one_line(tmp_path, arguments, env, cause):
    done = run_command(tmp_path / "home", *arguments, env=env)
    assert (done.returncode != 0, done.stdout) == (True, "")
    assert cause in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


def test_a_database_that_is_damaged_inside_ends_with_one_line(workspace):
    workspace.db.dispose()
    with closing(sqlite3.connect(path := workspace.home / "briefing.db")) as db:
        query = "SELECT (rootpage - 1) * page_size FROM sqlite_master, pragma_page_size WHERE name = 'users'"
        [place] = db.execute(query).fetchone()
    with path.open("r+b") as file:
        file.seek(place)
        file.write(b"\xff" * 100)
    done = run_command(workspace.home, "users", "list")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "malformed" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_env_file_is_read_as_windows_saves_it(tmp_path, monkeypatch, encoding):
    (tmp_path / ".env").write_bytes("SERPER_API_KEY=abc\r\nBRIEFING_MODEL=é\r\n".encode(encoding))
    monkeypatch.chdir(tmp_path)
    assert (environment()["SERPER_API_KEY"], environment()["BRIEFING_MODEL"]) == ("abc", "é")
