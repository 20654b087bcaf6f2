-- The digests are those of the layouts in which format 1 wrote each model.
ALTER TABLE models ADD COLUMN layout TEXT NOT NULL DEFAULT '';
UPDATE models SET layout = '9f9bcfa5bb2a5ca8' WHERE name = 'content';
UPDATE models SET layout = '95acc1fb85fab51e' WHERE name = 'clusters';
UPDATE models SET layout = '0b5b418f59e090c0' WHERE name = 'weights';
UPDATE models SET layout = 'd43eb3c454098336' WHERE name = 'activity';
ALTER TABLE reader_models ADD COLUMN layout TEXT NOT NULL DEFAULT '71da56549b9a088b';
ALTER TABLE reader_models RENAME COLUMN outline TO summary;
CREATE INDEX reader_models_by_layout ON reader_models (layout);
-- Each of these is in the card too.
ALTER TABLE articles DROP COLUMN expire_time;
ALTER TABLE articles DROP COLUMN latitude;
ALTER TABLE articles DROP COLUMN longitude;
ALTER TABLE articles DROP COLUMN radius;
ALTER TABLE articles DROP COLUMN language;
ALTER TABLE articles DROP COLUMN category;
ALTER TABLE articles DROP COLUMN source;
ALTER TABLE articles DROP COLUMN outlet;
