"""Commands use the settings of their folder's server."""

import json
import shutil
import stat
import time
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from dateline.server.cli.main import main
from dateline.server.settings import Settings, last_served
from tests.server.postgres import PASSWORD
from tests.server.processes import wait_for_start
from tests.server.sources.site import Site, item, rss
from tests.support import ADMIN, Server, articles

DAYS_AGO = datetime.fromtimestamp(time.time() - 200 * 86_400, UTC).isoformat()
OLD_ARTICLE = f"id,title,publish_time\nold,Old quay,{DAYS_AGO}\n"


def dateline(*arguments, input=None, code=0, **variables):
    result = CliRunner().invoke(main, list(map(str, arguments)), input, env=variables)
    assert result.exit_code == code, (result.output, result.exception)
    return result.output


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    data, flags = tmp_path_factory.mktemp("served") / "data", ("--fix-days", "365")
    with Server(data, *flags, max_age_days=300, source_networks="127.0.0.0/8") as started:
        started.publish(articles(1))
        yield started


def test_import_keeps_the_fixes_that_the_server_would(server):
    rows = "reader_id,article_id,kind,event_time,latitude,longitude\n"
    rows += f"ann,sports-0,read,{DAYS_AGO},53,9"
    dateline("import", "events", "-", "--data", server.data, input=rows)
    assert server.events(reader_id="ann")[0].location.latitude == 53


def test_sources_add_follows_a_redirect_that_the_server_would(server):
    with Site() as site:
        feed = site.serve("/feed", rss(item("quay", "New quay")))
        moved = site.serve("/moved", status=302, Location=feed)
        dateline("sources", "add", moved, "--data", server.data)
        assert site.asked("/feed")
        dateline("sources", "remove", moved, "--data", server.data)


def test_what_a_command_is_given_wins(server, tmp_path):
    (config := tmp_path / "news.toml").write_text("max_age_days = 30")
    command = "import", "articles", "-", "--data", server.data
    assert "Too old" not in dateline(*command, input=OLD_ARTICLE)
    assert "max_age_days is 30" in dateline(*command, "--config", config, input=OLD_ARTICLE)
    assert "max_age_days is 7" in dateline(*command, input=OLD_ARTICLE, DATELINE_MAX_AGE_DAYS="7")


def test_feed_finds_the_server_of_a_folder(server):
    assert "sports-0" in dateline("feed", "bob", "--data", server.data, DATELINE_ADMIN_KEY=ADMIN)


def test_the_file_is_private_and_holds_no_key(server):
    assert stat.S_IMODE((server.data / last_served.FILE_NAME).stat().st_mode) == 0o600
    assert server.files_holding(ADMIN) == []


def test_the_settings_outlive_the_server_and_move_with_the_folder(start_server, tmp_path):
    server = start_server(max_age_days=300)
    wait_for_start(server)
    server.stop()
    moved = shutil.move(server.data, tmp_path / "moved")
    command = "import", "articles", "-", "--data", moved
    assert "Too old" not in dateline(*command, input=OLD_ARTICLE)
    assert not server.data.exists()

    file = moved / last_served.FILE_NAME
    file.write_text(json.dumps(json.loads(file.read_text()) | {"of_a_later_version": 1}))
    assert "Too old" not in dateline(*command, input=OLD_ARTICLE)
    for damage in ("", "7", '{"database": "", "fix_days": 0}'):
        file.write_text(damage)
        assert f"{file} is damaged" in dateline(*command, input=OLD_ARTICLE, code=1)


@pytest.mark.postgres
@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:sesame@db/news",
        "postgresql://ann:se%73ame?#@db:5432/news?sslmode=require",
        "postgres://db/news?user=ann&pass%77ord=sesame&sslpassword=sesame",
    ],
)
def test_no_password_is_kept_and_another_database_inherits_nothing(tmp_path, url):
    last_served.save(Settings(data=tmp_path, database=url, fix_days=7))
    assert "ame" not in (tmp_path / last_served.FILE_NAME).read_text().replace("dbname", "")
    same = last_served.under(Settings(data=tmp_path, database="postgresql://bob:x@db/news"))
    assert (same.database, same.fix_days) == ("postgresql://bob:x@db/news", 7)
    for other in ("", "postgresql://db/other"):
        assert last_served.under(Settings(data=tmp_path, database=other)).fix_days == 90


@pytest.mark.postgres
def test_a_command_reaches_the_servers_postgresql_and_makes_no_sqlite(start_server, cluster):
    server = start_server(database=cluster.new_schema())
    command = "import", "articles", "-", "--data", server.data
    assert "PGPASSWORD" in dateline(*command, input=OLD_ARTICLE, code=1)
    dateline(*command, input=OLD_ARTICLE, PGPASSWORD=PASSWORD)
    assert server.call("GetArticle", article_id="old").article.title == "Old quay"
    assert not list(server.data.glob("*.db"))
    assert server.files_holding(PASSWORD) == []
