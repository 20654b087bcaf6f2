"""What can go wrong with a database that is somewhere else."""

import sys
import traceback
from contextlib import closing

import pytest

from dateline.server.errors import ApiError
from dateline.server.store import metadata, open_postgres
from dateline.server.store.database import StoreUnavailable
from tests.server.postgres import PASSWORD


def test_a_missing_driver_is_reported_with_its_cure(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(ApiError, match=r"pip install '\.\[postgres\]'"):
        open_postgres("postgresql:///news")


@pytest.mark.postgres
def test_a_restart_is_survived_and_ends_each_hold_on_a_job(cluster):
    with closing(open_postgres(cluster.new_schema())) as database:
        database.write(lambda sql: metadata.put(sql, "before", b""))
        with database.exclusive("learner") as held:
            cluster.crash()
            try:
                with pytest.raises(StoreUnavailable):
                    database.last_commit()
                with pytest.raises(StoreUnavailable):
                    database.write(lambda sql: metadata.put(sql, "during", b""))
            finally:
                cluster.start()
            assert not held()
            with database.exclusive("poll") as other:
                assert other()
                assert not held(), "the new connection does not hold the old one's lock"
        database.write(lambda sql: metadata.put(sql, "after", b""))
        assert set(metadata.load(database)) == {"before", "after"}


@pytest.mark.postgres
def test_connections_that_were_cut_while_idle_fail_no_call(cluster):
    url = cluster.new_database()
    with closing(open_postgres(url)) as database, closing(open_postgres(url)) as operator:
        database.write(lambda sql: metadata.put(sql, "before", b""))
        operator.run(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid != pg_backend_pid()"
        )
        assert (
            database.write(lambda sql: metadata.put(sql, "after", b""))
            == database.last_commit()
            == 2
        )


@pytest.mark.postgres
def test_the_databases_own_defaults_cannot_weaken_a_write(cluster):
    url = cluster.new_database()
    url += "?options=-csynchronous_commit%3Doff%20-cdefault_transaction_isolation%3Dserializable"
    query = "SELECT current_setting('synchronous_commit'), current_setting('transaction_isolation')"
    with closing(open_postgres(url)) as database:
        assert database.write(lambda sql: sql.run(query)) == [("on", "read committed")]


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("password", "saying"),
    [("wrong-sesame", "authentication failed"), ("a%zz-sesame", "%25"), ("a/sesame", "%2F")],
)
def test_a_bad_url_is_explained_without_its_password(cluster, password, saying):
    url = cluster.new_schema().replace(PASSWORD, password)
    with pytest.raises(ApiError, match=saying) as raised:
        open_postgres(url)
    assert "sesame" not in "".join(traceback.format_exception(raised.value))


@pytest.mark.postgres
def test_a_database_that_cannot_hold_every_language_is_refused(cluster):
    with pytest.raises(ApiError, match="ENCODING 'UTF8'"):
        open_postgres(cluster.new_database("ENCODING 'LATIN1' TEMPLATE template0"))


@pytest.mark.postgres
def test_deployments_in_two_schemas_share_no_lock(cluster):
    with (
        closing(open_postgres(cluster.new_schema())) as live,
        closing(open_postgres(cluster.new_schema())) as staging,
        live.exclusive("learner") as one,
        staging.exclusive("learner") as other,
    ):
        assert one() and other()
