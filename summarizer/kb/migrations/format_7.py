"""Articles that a model and the keeper shape. They take over from format 4's on first use."""

STATEMENTS: tuple[str, ...] = (
    "CREATE TABLE articles (id TEXT PRIMARY KEY, merged_into TEXT, record TEXT NOT NULL)",
    "CREATE INDEX merged_articles ON articles (merged_into) WHERE merged_into IS NOT NULL",
    "CREATE TABLE remedies (id TEXT PRIMARY KEY, article TEXT NOT NULL, record TEXT NOT NULL)",
    "CREATE INDEX remedies_by_article ON remedies (article)",
    # One row for each entry. `revision` is the entry's when it was last looked at.
    """CREATE TABLE placements (
        key INTEGER PRIMARY KEY REFERENCES entries,
        article TEXT,
        revision TEXT NOT NULL,
        record TEXT NOT NULL
    )""",
    "CREATE INDEX placements_by_article ON placements (article)",
    # No row is ever deleted. `changes` holds the fields that the decision changed.
    """CREATE TABLE article_decisions (
        step INTEGER PRIMARY KEY,
        articles TEXT NOT NULL,
        action TEXT NOT NULL,
        reviewer TEXT,
        made_at TEXT NOT NULL,
        undone_at TEXT,
        changes TEXT NOT NULL
    )""",
    "CREATE TABLE article_saves (saves INTEGER NOT NULL)",
    "INSERT INTO article_saves VALUES (0)",
    "DROP TABLE grouping",
)
