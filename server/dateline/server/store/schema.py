"""The tables, as migrations for either database. Times are seconds since the Unix epoch.

A released migration never changes: add another. {key} and {bytes} stand for the types that the
databases spell differently.
"""

import re
from collections.abc import Iterable

from dateline.server.errors import failed_precondition

MIGRATIONS: dict[str, list[str]] = {
    "0001_first_tables": [
        "CREATE TABLE counters (name TEXT PRIMARY KEY, value BIGINT NOT NULL)",
        "INSERT INTO counters VALUES ('log', 0), ('articles', 0), ('readers', 0)",
        "CREATE TABLE facts (name TEXT PRIMARY KEY, value {bytes} NOT NULL)",
        """CREATE TABLE log (
            position {key},
            kind SMALLINT NOT NULL,
            reader BIGINT NOT NULL,
            article BIGINT NOT NULL,
            time DOUBLE PRECISION NOT NULL,
            latitude DOUBLE PRECISION,
            longitude DOUBLE PRECISION,
            accuracy DOUBLE PRECISION,
            dwell DOUBLE PRECISION,
            event_id TEXT,
            feed_id TEXT
        )""",
        "CREATE UNIQUE INDEX log_by_reader ON log (reader, event_id)",
        "CREATE INDEX log_fixes ON log (time) WHERE latitude IS NOT NULL",
        "CREATE INDEX log_votes ON log (time) WHERE kind BETWEEN 3 AND 5",
        """CREATE TABLE articles (
            number {key},
            id TEXT NOT NULL UNIQUE,
            version BIGINT NOT NULL,
            retracted SMALLINT NOT NULL DEFAULT 0,
            publish_time DOUBLE PRECISION NOT NULL,
            expire_time DOUBLE PRECISION,
            latitude DOUBLE PRECISION,
            longitude DOUBLE PRECISION,
            radius DOUBLE PRECISION,
            language TEXT NOT NULL,
            category TEXT NOT NULL,
            source TEXT NOT NULL,
            outlet TEXT NOT NULL,
            card {bytes} NOT NULL,
            digest {bytes} NOT NULL
        )""",
        "CREATE INDEX articles_by_time ON articles (publish_time)",
        "CREATE INDEX articles_by_version ON articles (version)",
        """CREATE TABLE article_texts (
            article {key},
            title TEXT NOT NULL,
            word_ids {bytes} NOT NULL,
            word_counts {bytes} NOT NULL,
            word_labels TEXT NOT NULL,
            body TEXT NOT NULL
        )""",
        """CREATE TABLE promotions (
            article {key},
            end_time DOUBLE PRECISION NOT NULL,
            promotion {bytes} NOT NULL
        )""",
        """CREATE TABLE readers (
            number {key},
            id TEXT NOT NULL UNIQUE,
            create_time DOUBLE PRECISION NOT NULL,
            profile {bytes} NOT NULL,
            scored_time DOUBLE PRECISION,
            scored_position BIGINT NOT NULL DEFAULT 0,
            cluster INTEGER NOT NULL DEFAULT -1
        )""",
        """CREATE TABLE reader_models (
            reader {key},
            position BIGINT NOT NULL,
            outline {bytes} NOT NULL,
            arrays {bytes} NOT NULL
        )""",
        """CREATE TABLE tokens (
            digest {bytes} PRIMARY KEY,
            reader BIGINT NOT NULL,
            create_time DOUBLE PRECISION NOT NULL
        )""",
        "CREATE INDEX tokens_by_reader ON tokens (reader)",
        "CREATE TABLE revocations (digest {bytes} PRIMARY KEY, time DOUBLE PRECISION NOT NULL)",
        """CREATE TABLE models (
            name TEXT PRIMARY KEY,
            version TEXT NOT NULL,
            position BIGINT NOT NULL,
            time DOUBLE PRECISION NOT NULL
        )""",
        """CREATE TABLE model_parts (
            name TEXT NOT NULL,
            version TEXT NOT NULL,
            part INTEGER NOT NULL,
            data {bytes} NOT NULL,
            PRIMARY KEY (name, version, part)
        )""",
        """CREATE TABLE sources (
            url TEXT PRIMARY KEY,
            source {bytes} NOT NULL,
            due_time DOUBLE PRECISION NOT NULL,
            failures INTEGER NOT NULL DEFAULT 0,
            etag TEXT NOT NULL DEFAULT '',
            last_modified TEXT NOT NULL DEFAULT '',
            entries {bytes} NOT NULL
        )""",
    ],
    "0002_layouts": [
        # The digests are those of the layouts in which format 1 wrote each model.
        "ALTER TABLE models ADD COLUMN layout TEXT NOT NULL DEFAULT ''",
        "UPDATE models SET layout = '9f9bcfa5bb2a5ca8' WHERE name = 'content'",
        "UPDATE models SET layout = '95acc1fb85fab51e' WHERE name = 'clusters'",
        "UPDATE models SET layout = '0b5b418f59e090c0' WHERE name = 'weights'",
        "UPDATE models SET layout = 'd43eb3c454098336' WHERE name = 'activity'",
        "ALTER TABLE reader_models ADD COLUMN layout TEXT NOT NULL DEFAULT '71da56549b9a088b'",
        "ALTER TABLE reader_models RENAME COLUMN outline TO summary",
        "CREATE INDEX reader_models_by_layout ON reader_models (layout)",
        # Each of these is in the card too.
        "ALTER TABLE articles DROP COLUMN expire_time",
        "ALTER TABLE articles DROP COLUMN latitude",
        "ALTER TABLE articles DROP COLUMN longitude",
        "ALTER TABLE articles DROP COLUMN radius",
        "ALTER TABLE articles DROP COLUMN language",
        "ALTER TABLE articles DROP COLUMN category",
        "ALTER TABLE articles DROP COLUMN source",
        "ALTER TABLE articles DROP COLUMN outlet",
    ],
    "0003_enrichment": [
        "ALTER TABLE articles ADD COLUMN home {bytes}",
        "INSERT INTO counters VALUES ('reworded', 0)",
        """CREATE TABLE enrichments (
            article {key},
            digest {bytes} NOT NULL,
            outlet BIGINT NOT NULL,
            inferred {bytes} NOT NULL,
            story BIGINT NOT NULL,
            copy_group BIGINT NOT NULL,
            development SMALLINT NOT NULL,
            position BIGINT NOT NULL
        )""",
        "CREATE INDEX enrichments_by_outlet ON enrichments (outlet, article)",
        "CREATE INDEX enrichments_by_position ON enrichments (position)",
        """CREATE TABLE enrichment_queue (
            article {key},
            priority SMALLINT NOT NULL,
            untagged SMALLINT NOT NULL
        )""",
        "CREATE INDEX enrichment_queue_in_order ON enrichment_queue (priority, article)",
        "CREATE TABLE story_merges (absorbed {key}, story BIGINT NOT NULL)",
        """CREATE TABLE outlets (
            outlet {key},
            names {bytes} NOT NULL,
            languages TEXT NOT NULL,
            home TEXT NOT NULL,
            articles BIGINT NOT NULL,
            articles_at_home BIGINT NOT NULL
        )""",
        "CREATE TABLE own_places (digest TEXT PRIMARY KEY, places TEXT NOT NULL)",
    ],
}

TABLES = re.findall(r"CREATE TABLE (\w+)", str(MIGRATIONS))


def refuse_newer(applied: Iterable[str]) -> None:
    if unknown := sorted(set(applied) - set(MIGRATIONS)):
        raise failed_precondition(
            "DATABASE_TOO_NEW",
            f"The database was written by a newer version of Dateline (it has {unknown[-1]}). "
            "Upgrade Dateline, or restore a backup made before that version ran.",
        )
