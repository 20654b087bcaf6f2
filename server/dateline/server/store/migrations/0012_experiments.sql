CREATE TABLE experiments (
    number {key},
    name TEXT NOT NULL UNIQUE,
    arms TEXT NOT NULL,
    start_time DOUBLE PRECISION NOT NULL,
    stop_time DOUBLE PRECISION,
    by_settings SMALLINT NOT NULL,
    start_position BIGINT NOT NULL,
    position BIGINT NOT NULL,
    results {bytes}
);
CREATE TABLE experiment_tallies (
    reader BIGINT NOT NULL,
    experiment BIGINT NOT NULL,
    arm SMALLINT NOT NULL,
    feeds BIGINT NOT NULL,
    reads BIGINT NOT NULL,
    impressions BIGINT NOT NULL,
    PRIMARY KEY (reader, experiment)
);
CREATE INDEX experiment_tallies_in_order ON experiment_tallies (experiment, arm, feeds, reads, impressions);
-- A digest of each feed and each read that is in a tally, so that none counts twice.
CREATE TABLE experiment_digests (
    reader BIGINT NOT NULL,
    experiment BIGINT NOT NULL,
    is_read SMALLINT NOT NULL,
    digest BIGINT NOT NULL,
    PRIMARY KEY (reader, experiment, is_read, digest)
);
