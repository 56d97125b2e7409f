from summarizer.verify.spans import clauses_of, sentences_of


def test_stops_inside_code_links_and_abbreviations_end_no_sentence():
    first = "1. Call `a. b`, e.g. as https://example.org/a.b shows. "
    assert [span.text for span in sentences_of(first + "Restart.")] == [first, "Restart."]


def test_each_line_of_a_block_is_a_span_that_knows_its_place():
    statement = "Run:\n```sh\nmake. all\n\nmake test\n```\nDone."
    spans = sentences_of(statement)
    assert [span.text for span in spans if span.code] == ["make. all", "make test"]
    assert all(statement[span.start : span.end] == span.text for span in spans)


def test_a_clause_ends_at_a_comma_or_before_a_further_step():
    (sentence,) = sentences_of("Stop it, wait and retry.")
    assert [clause.text for clause in clauses_of(sentence)] == ["Stop it, ", "wait ", "and retry."]
