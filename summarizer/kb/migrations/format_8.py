"""A word index of terms that `kb/words.py` has already stemmed, with the parts of names."""

STATEMENTS = (
    "DROP TABLE words",
    # This tokenizer only splits the terms at their spaces. The index is filled after the migration.
    "CREATE VIRTUAL TABLE words USING fts5 (title, errors, summary, thread, tokenize = 'ascii')",
    "CREATE VIRTUAL TABLE word_counts USING fts5vocab (words, 'row')",
)
