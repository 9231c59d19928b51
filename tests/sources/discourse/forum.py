"""A forum in tables with Discourse's columns. Whatever must never be kept says SECRET."""

import io
import re
import tarfile
from pathlib import Path

PAGE = (Path(__file__).parents[3] / "docs" / "discourse.md").read_text("utf-8")
QUERIES = dict(re.findall(r"### ([\w-]+\.csv)\n\n```sql\n(.*?)```", PAGE, re.DOTALL))

TEXT = '<p>Café,\t"au lait"\r\n\\n C:\\new \\N\n\\.\nCOPY posts (id) FROM stdin;\n\b\f\v</p>'
NAMING = (
    '<aside class="quote" data-username="SECRET" data-post="1"><div class="title">'
    '<img alt="" src="/user_avatar/forum/SECRET/48/1.png" class="avatar"> SECRET:</div>'
    '<blockquote><p>tea</p></blockquote></aside><p>Ask <a class="mention" href="/u/SECRET">@SECRET'
    '</a>, or write to <a href="mailto:SECRET@example.org">SECRET@example.org</a>.</p>'
)

SCHEMA = """
CREATE TABLE users (
  id integer, username varchar(60) DEFAULT 'SECRET', created_at timestamp DEFAULT '2023-01-01',
  name varchar DEFAULT 'SECRET', trust_level integer DEFAULT 1,
  ip_address inet DEFAULT '192.0.2.77', title varchar DEFAULT 'SECRET');
CREATE TABLE user_emails (id serial, user_id integer, email varchar DEFAULT 'SECRET@example.org',
  "primary" boolean DEFAULT true);
CREATE TABLE categories (
  id integer, name varchar DEFAULT 'SECRET', read_restricted boolean, "position" integer,
  allow_badges boolean DEFAULT true);
CREATE TABLE topics (
  id integer, title varchar DEFAULT 'SECRET', user_id integer DEFAULT 1, deleted_at timestamp,
  category_id integer DEFAULT 1, visible boolean DEFAULT true, archetype varchar DEFAULT 'regular');
CREATE TABLE posts (
  id serial, user_id integer, topic_id integer, post_number integer DEFAULT 2,
  raw text DEFAULT E'SECRET\\t\\\\', cooked text DEFAULT 'SECRET',
  created_at timestamp DEFAULT '2023-02-01', deleted_at timestamp, like_count integer DEFAULT 1,
  score float, post_type integer DEFAULT 1, hidden boolean DEFAULT false,
  last_version_at timestamp, user_deleted boolean DEFAULT false, wiki boolean DEFAULT false,
  raw_email text DEFAULT 'SECRET', locale varchar(20));
CREATE VIEW badge_posts AS
  SELECT p.id, p.user_id, p.topic_id, p.created_at FROM posts p, topics t, categories c
  WHERE (t.id, c.id) = (p.topic_id, t.category_id) AND p.post_type BETWEEN 1 AND 3 AND t.visible
    AND coalesce(p.deleted_at, t.deleted_at) IS NULL AND c.allow_badges AND NOT c.read_restricted;
CREATE TABLE post_stats (
  id serial, post_id integer, typing_duration_msecs integer, composer_open_duration_msecs integer);
CREATE TABLE post_actions (
  id serial, post_id integer, user_id integer, post_action_type_id integer DEFAULT 2,
  deleted_at timestamp, created_at timestamp DEFAULT '2023-02-02');
CREATE TABLE post_revisions (
  id serial, user_id integer, post_id integer, modifications text DEFAULT E'SECRET\\n',
  created_at timestamp DEFAULT '2023-02-03', hidden boolean DEFAULT false);
CREATE TABLE post_custom_fields (id serial, post_id integer, name varchar(256), value text);
CREATE TABLE discourse_solved_solved_topics (id bigserial, topic_id bigint);
CREATE TABLE discourse_solved_topic_answers (id bigserial, answer_post_id bigint);
CREATE TABLE badges (id integer, name varchar, system boolean DEFAULT true, query text);
CREATE TABLE user_badges (id serial, badge_id integer, user_id integer, granted_at timestamp);
CREATE TABLE user_histories (
  id serial, action integer, target_user_id integer, created_at timestamp, previous_value text,
  new_value text, email varchar DEFAULT 'SECRET');
CREATE TABLE given_daily_likes (user_id integer, given_date date, limit_reached boolean);
CREATE TABLE user_visits (id serial, user_id integer, visited_at date);
"""

# 120 members write 40 liked posts each, every few days, but rush the six up to their twentieth.
ROWS = f"""
SELECT setseed(0.25);
INSERT INTO users (id) SELECT u FROM generate_series(-2, 120) u WHERE u <> 0;
INSERT INTO user_emails (user_id) SELECT id FROM users;
INSERT INTO topics (id) SELECT generate_series(1, 40);
INSERT INTO posts (user_id, topic_id, post_number, cooked, created_at)
SELECT u, n, u, 'Plain words', timestamp '2023-01-02' + interval '1 day' *
  sum(gap * CASE WHEN n BETWEEN 16 AND 21 THEN 0.1 ELSE 1 END) OVER (PARTITION BY u ORDER BY n)
FROM (SELECT u, n, -4 * ln(1 - random()) AS gap
      FROM generate_series(1, 120) u, generate_series(1, 40) n) gaps;
UPDATE posts SET cooked = convert_from('\\x{TEXT.encode().hex()}', 'UTF8') WHERE id % 50 = 1;
UPDATE posts SET cooked = '{NAMING}', wiki = true, like_count = 5 WHERE id = 2;
INSERT INTO post_stats (post_id, composer_open_duration_msecs) VALUES (1, 90000), (2, 0), (3, NULL);

INSERT INTO badges (id, name) VALUES (1, 'Basic User'), (2, 'Member'), (3, 'Regular'),
  (4, 'Leader'), (5, 'Welcome'), (10, 'Editor'), (36, 'Appreciated'), (38, 'Thank You'),
  (103, 'Solved 2');
INSERT INTO badges VALUES (101, 'Our own', false, E'SELECT\\n1');
INSERT INTO user_badges (badge_id, user_id, granted_at)
SELECT 36, user_id, date_trunc('day', created_at) + interval '1 day' FROM posts WHERE topic_id = 21;
INSERT INTO user_badges (badge_id, user_id, granted_at)
SELECT badge, member, '2023-02-01' FROM (VALUES (10, 1), (101, 1), (101, 1), (10, -1), (1, 7),
  (2, 7), (1, 8), (5, 1), (38, 3), (103, 3)) AS awards (badge, member);
-- Member 7 is promoted twice and demoted, and staff raise member 9 by two levels at once.
INSERT INTO user_histories (action, target_user_id, created_at, previous_value, new_value) VALUES
  (15, 7, '2023-01-20', '1', '2'), (15, 7, '2023-03-01', '2', '3'), (15, 7, '2023-04-01', '3', '2'),
  (2, 9, '2023-01-05', '0', '2'), (21, 7, '2023-01-05', 'SECRET', 'SECRET'),
  (3, NULL, '2023-01-05', '0', '4');

INSERT INTO categories (id, read_restricted, allow_badges)
VALUES (1, false, true), (2, true, true), (3, false, false);
INSERT INTO topics (id, archetype, deleted_at, category_id, visible) VALUES
  (41, 'private_message', NULL, NULL, true), (42, 'regular', '2023-03-01', 1, true),
  (43, 'regular', NULL, 2, true), (44, 'regular', NULL, 3, true), (45, 'regular', NULL, 1, false);
INSERT INTO posts (user_id, topic_id, post_number) VALUES (1, 43, 1);
INSERT INTO posts (user_id, topic_id) VALUES (1, 41), (1, 42), (-1, 1), (-2, 1), (NULL, 1), (1, 99);
INSERT INTO posts (user_id, topic_id, post_type) VALUES (1, 1, 2), (1, 1, 3), (1, 1, 4);
INSERT INTO posts (user_id, topic_id, deleted_at, user_deleted, hidden)
VALUES (1, 1, '2023-03-01', false, false), (1, 1, NULL, true, false), (1, 1, NULL, false, true);
INSERT INTO posts (user_id, topic_id, cooked) VALUES (2, 44, ''), (2, 45, 'Unlisted');

INSERT INTO post_actions (post_id, user_id) VALUES (1, 2), (2, 3), (1, -2), (9999, 2);
INSERT INTO post_actions (post_id, user_id) SELECT id, 2 FROM posts WHERE id > 4800 AND user_id > 0;
INSERT INTO post_actions (post_id, user_id, post_action_type_id, deleted_at)
VALUES (1, 4, 8, NULL), (1, 4, 2, '2023-03-01');
-- Member 3 likes a post of member 4's on each day of June, who likes them back in July.
INSERT INTO post_actions (post_id, user_id, created_at)
SELECT id, 7 - user_id, make_date(2023, 10 - user_id, topic_id) FROM posts
WHERE user_id IN (3, 4) AND topic_id <= 25;

INSERT INTO post_revisions (user_id, post_id, hidden) VALUES (1, 1, false), (5, 1, false),
  (5, 2, false), (6, 2, true), (-1, 2, false), (1, 4801, false), (1, 4802, false);
INSERT INTO discourse_solved_topic_answers (answer_post_id)
SELECT id FROM posts WHERE user_id IN (1, 3) AND topic_id <= 10 AND id <= 4800 OR topic_id > 40;
INSERT INTO post_custom_fields (post_id, name, value)
VALUES (200, 'is_accepted_answer', 'true'), (201, 'notice', 'SECRET');
INSERT INTO given_daily_likes VALUES (2, '2023-02-02', true), (2, '2023-02-03', false);
INSERT INTO user_visits (user_id, visited_at) SELECT 2, date '2023-02-02' + generate_series(0, 2);
"""


def dump_of(database, *more):
    """As Discourse calls `pg_dump`."""
    return database.dump("--schema=public", "--no-owner", "--no-privileges", "--compress=4", *more)


def archive(file, members, mode="w:gz"):
    with tarfile.open(file, mode, format=tarfile.GNU_FORMAT) as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return file


def exported(database, folder, queries=QUERIES):
    folder.mkdir(exist_ok=True)
    for name, query in queries.items():
        (folder / name).write_bytes(database.psql(query))
    return folder


def contents(community):
    """Every table in a set order. An empty text is none, since CSV cannot tell them apart."""
    tables = {name: table.collect().rows() for name, table in community.tables.items()}
    return {
        name: sorted((tuple(None if v == "" else v for v in row) for row in rows), key=repr)
        for name, rows in tables.items()
    }
