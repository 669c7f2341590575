import json
import logging
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from briefing.errors import BadInput
from briefing.logs import JsonLines, without_secrets
from briefing.settings import Settings
from briefing.store.workspace import locate, open_workspace
from briefing.users import LOCAL_USER
from tests.operations.commands import run
from tests.operations.team import SHARED_KEY
from tests.running import free_port


def refusal(tmp_path, **env):
    with pytest.raises(BadInput) as caught:
        open_workspace({"BRIEFING_HOME": str(tmp_path / "home"), **env})
    assert "\n" not in str(caught.value)
    assert "hunter2" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("hunter2", "not a database's address"),
        ("postgres://ann:hunter2@127.0.0.1:port/team", "not a database's address"),
        ("mysql://ann:hunter2@127.0.0.1/team", "must name PostgreSQL"),
        ("sqlite://", "must name PostgreSQL"),
        ("postgres://ann:hunter2@127.0.0.1", "a database's name"),
        ("postgres://ann:hunter2@127.0.0.1:{port}/team", "team at 127.0.0.1:{port}: Connection refused"),
        ("sqlite:///{folder}/missing/team.db", "unable to open"),
    ],
)
def test_a_wrong_database_address_is_one_line_without_the_password(tmp_path, url, cause):
    values = {"port": free_port(), "folder": tmp_path}
    assert cause.format(**values) in refusal(tmp_path, BRIEFING_DATABASE_URL=url.format(**values))


def test_a_missing_database_is_named(tmp_path, postgres_server):
    assert 'database "team" does not exist' in refusal(tmp_path, BRIEFING_DATABASE_URL=f"{postgres_server}/team")


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg2"])
def test_postgresql_is_accepted_as_people_type_it(tmp_path, scheme):
    url = f" {scheme}://ann@127.0.0.1/team "
    assert locate({"BRIEFING_HOME": str(tmp_path), "BRIEFING_DATABASE_URL": url})[2].drivername == "postgresql+psycopg"


def test_an_unusable_home_or_key_is_named(tmp_path):
    (tmp_path / "file").touch()
    assert "a file, not a folder" in refusal(tmp_path, BRIEFING_HOME=str(tmp_path / "file"))
    assert "Not a directory" in refusal(tmp_path, BRIEFING_HOME=str(tmp_path / "file" / "home"))
    assert "at least 32" in refusal(tmp_path, BRIEFING_SECRET_KEY="hunter2")


def test_a_worker_with_the_wrong_key_says_so(tmp_path, postgres_url):
    env = {"BRIEFING_HOME": str(tmp_path), "BRIEFING_DATABASE_URL": postgres_url}
    first = open_workspace(env | {"BRIEFING_SECRET_KEY": SHARED_KEY})
    first.vault.require_fit(first.db)
    first.db.dispose()
    assert "Set BRIEFING_SECRET_KEY" in run(env, "worker", fails=True)


def test_a_worker_on_sqlite_is_told_that_none_is_needed(workspace):
    assert "`briefing serve` does the work" in run(workspace.env, "worker", fails=True)


def test_the_log_is_json_and_holds_no_secret_from_a_message_or_an_exception(workspace):
    Settings.save(workspace, LOCAL_USER, {"model_key": "saved-on-the-page"})
    workspace.vault.seal(json.dumps({"url": "postgresql://crm:crm%2Fpassword@db.example/crm"}))
    env = {"SERPER_API_KEY": "from-the-environment", "BRIEFING_DATABASE_URL": "postgres://ann:hunter2@db/team"}
    error = ValueError("saved-on-the-page\nfrom-the-environment hunter2 crm/password, Bearer fresh-token")
    message = "GET https://calendar.example/private-path/basic.ics?key=in-the-query"
    record = logging.makeLogRecord({"name": "httpx", "levelname": "ERROR", "msg": message, "fields": {"pages": 3}})
    record.exc_info = ValueError, error, None
    line = json.loads(JsonLines(env).format(record))
    assert (line["message"], line["pages"]) == ("GET https://calendar.example", 3)
    assert line["error"] == "ValueError: [hidden]\n[hidden] [hidden] [hidden], Bearer [hidden]"


@given(st.text(), st.from_regex(r"[A-Z0-9][!-~]{7,40}", fullmatch=True), st.text())
def test_a_known_secret_is_hidden_wherever_it_stands(before, secret, after):
    assert secret not in without_secrets(before + secret + after, {"OPENAI_API_KEY": secret})


def test_drawing_a_page_leaves_the_import_path_alone(workspace, tmp_path):
    """An import in another thread skips an entry of a path that shrinks under it."""
    script = """
import sys
from streamlit.runtime.scriptrunner.exec_code import modified_sys_path
from briefing.server.app import PAGES, app_options
app_options()
before = list(sys.path)
with modified_sys_path(str(PAGES)):
    print(sys.path == before)
"""
    env = os.environ | dict(workspace.env)
    ran = subprocess.run([sys.executable, "-c", script], env=env, cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout == "True\n", ran.stderr
