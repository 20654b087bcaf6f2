CREATE TABLE totals (
    span INTEGER NOT NULL,
    start_time BIGINT NOT NULL,
    article BIGINT NOT NULL,
    impressions BIGINT NOT NULL,
    reads BIGINT NOT NULL,
    timed_reads BIGINT NOT NULL,
    dwell_ms BIGINT NOT NULL,
    likes BIGINT NOT NULL,
    dislikes BIGINT NOT NULL,
    PRIMARY KEY (span, start_time, article)
) {clustered};
INSERT INTO totals SELECT 86400, day * 86400, article, impressions, reads, 0, 0, likes, dislikes FROM daily_totals;
DROP TABLE daily_totals;
INSERT INTO counters SELECT 'tidied', value FROM counters WHERE name = 'totalled';
CREATE TABLE regional_totals (
    start_time BIGINT NOT NULL,
    region BIGINT NOT NULL,
    article BIGINT NOT NULL,
    readers BIGINT NOT NULL,
    reads BIGINT NOT NULL,
    timed_reads BIGINT NOT NULL,
    dwell_ms BIGINT NOT NULL
);
CREATE INDEX regional_totals_by_time ON regional_totals (start_time);
CREATE TABLE open_hours (start_time {key}, position BIGINT NOT NULL);
CREATE TABLE labels (
    article {key},
    section TEXT NOT NULL,
    section_key TEXT NOT NULL,
    source TEXT NOT NULL,
    source_key TEXT NOT NULL,
    arrival_time DOUBLE PRECISION NOT NULL
);
INSERT INTO counters SELECT 'unlabelled', value FROM counters WHERE name = 'articles';
CREATE TABLE promotion_history (
    article BIGINT NOT NULL,
    start_time DOUBLE PRECISION NOT NULL,
    end_time DOUBLE PRECISION NOT NULL,
    promotion {bytes} NOT NULL,
    comparison TEXT
);
CREATE INDEX promotion_history_by_article ON promotion_history (article, start_time);
CREATE INDEX promotion_history_by_time ON promotion_history (start_time);
CREATE INDEX promotion_history_unsettled ON promotion_history (start_time) WHERE comparison IS NULL;
-- Format 1 did not note when a promotion began. Such a one has no result, but counts as promoted time.
INSERT INTO promotion_history SELECT article, start_time, end_time, promotion, CASE WHEN start_time = 0 THEN '' END FROM promotions;
