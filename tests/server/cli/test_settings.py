"""Settings from a file, variables and flags, as people write them."""

import os
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from dateline.server.cli.options import every_setting_option
from dateline.server.errors import ApiError
from dateline.server.settings import Settings
from tests.server.processes import failure_of


@pytest.fixture
def configured(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("DATELINE_")]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)

    def settings_from(*flags, toml=None, **variables):
        if toml is not None:
            Path("news.toml").write_bytes(toml.encode())
            variables["CONFIG"] = "news.toml"
        command = click.command()(every_setting_option(lambda settings: settings))
        env = {f"DATELINE_{name}": value for name, value in variables.items()}
        runner = CliRunner(env=env, catch_exceptions=False)
        return runner.invoke(command, flags, standalone_mode=False).return_value

    return settings_from


def test_nothing_is_required(configured):
    assert configured() == configured(toml="", WORKERS="") == Settings()


def test_flags_beat_variables_which_beat_the_file(configured):
    toml = "workers = 2\nseed = 2\nlda_topics = 2\nmanual_clock = true"
    settings = configured("--workers", "4", "--no-manual-clock", toml=toml, WORKERS="3", SEED="3")
    assert (settings.workers, settings.seed, settings.lda_topics) == (4, 3, 2)
    assert not settings.manual_clock


def test_a_file_saved_by_notepad(configured):
    settings = configured(toml='\ufeffdata = "~/뉴스"\r\nworkers = 2\r\n')
    assert (settings.data, settings.workers) == (Path.home() / "뉴스", 2)


@pytest.mark.parametrize("text", ["blend,lda", "blend, lda,", '["blend", "lda"]'])
def test_lists(configured, text):
    assert configured(EXPERIMENT=text).experiment == ["blend", "lda"]
    assert configured("--experiment", text).experiment == ["blend", "lda"]


def test_variables_that_kubernetes_sets_are_ignored(configured):
    assert configured(PORT="tcp://10.0.0.1:1", SERVICE_HOST="x", HTTP_PORT="1") == Settings()


@pytest.mark.parametrize(
    ("given", "saying"),
    [
        ({"toml": "worker = 2"}, "`worker` in news.toml is not a setting. Did you mean `workers`?"),
        ({"toml": "manual-clock = true"}, "Did you mean `manual_clock`?"),
        ({"toml": "[server]\nworkers = 2"}, "top level"),
        ({"toml": "listen = 127.0.0.1:1"}, "line 1"),
        ({"toml": "workers = 0"}, "`workers` in news.toml: Input should be greater"),
        ({"CONFIG": "absent.toml"}, "absent.toml cannot be read"),
        ({"ADMINKEY": "sesame"}, "Did you mean DATELINE_ADMIN_KEY?"),
        ({"DATABASE_URL": "postgresql://u:sesame@db"}, "Did you mean DATELINE_DATABASE?"),
        ({"DATABASE": "mysql://u:sesame@db"}, "DATELINE_DATABASE: give a postgresql:// URL"),
        ({"LISTEN": "50051"}, "HOST:PORT"),
        ({"LISTEN": "::1:50051"}, "HOST:PORT"),
        ({"FIX_DAYS": "inf"}, "finite"),
        ({"EXPERIMENT": "[blend"}, "DATELINE_EXPERIMENT"),
        ({"OIDC_ISSUER": "me", "ADMIN_KEY": "sesame"}, "oidc_audience"),
    ],
)
def test_a_bad_setting_is_named_and_not_quoted(configured, given, saying):
    with pytest.raises(ApiError) as raised:
        configured(**given)
    assert saying in raised.value.message
    assert "sesame" not in raised.value.message


def test_secrets_stay_out_of_a_printed_settings_object(configured):
    assert "sesame" not in repr(configured(ADMIN_KEY="sesame", DATABASE="postgres://u:sesame@db"))


def test_a_command_reports_a_bad_flag_in_one_line():
    assert failure_of("serve", "--workers", "many").startswith("Error: --workers: Input should")
