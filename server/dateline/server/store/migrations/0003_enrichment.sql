ALTER TABLE articles ADD COLUMN home {bytes};
INSERT INTO counters VALUES ('reworded', 0);
CREATE TABLE enrichments (
    article {key},
    digest {bytes} NOT NULL,
    outlet BIGINT NOT NULL,
    inferred {bytes} NOT NULL,
    story BIGINT NOT NULL,
    copy_group BIGINT NOT NULL,
    development SMALLINT NOT NULL,
    position BIGINT NOT NULL
);
CREATE INDEX enrichments_by_outlet ON enrichments (outlet, article);
CREATE INDEX enrichments_by_position ON enrichments (position);
CREATE TABLE enrichment_queue (
    article {key},
    priority SMALLINT NOT NULL,
    untagged SMALLINT NOT NULL
);
CREATE INDEX enrichment_queue_in_order ON enrichment_queue (priority, article);
CREATE TABLE story_merges (absorbed {key}, story BIGINT NOT NULL);
CREATE TABLE outlets (
    outlet {key},
    names {bytes} NOT NULL,
    languages TEXT NOT NULL,
    home TEXT NOT NULL,
    articles BIGINT NOT NULL,
    articles_at_home BIGINT NOT NULL
);
CREATE TABLE own_places (digest TEXT PRIMARY KEY, places TEXT NOT NULL);
