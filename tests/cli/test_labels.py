"""`summarize labels`, from the draw to the suite."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from summarizer.cli.main import cli
from summarizer.declared_fields import DeclaredField
from summarizer.entry import Provenance
from summarizer.errors import UsageError
from summarizer.evaluation.suite import load_suite
from summarizer.kb import KnowledgeBase
from summarizer.sources import Moment
from tests.kb.samples import label_as, seen, solved_thread, store_solved

LAYER = DeclaredField(name="layer", type="values", values={"driver": "", "user_code": ""})
ASKED = Provenance(model="large", prompt="mine", source="dump.json", pipeline_version=1)


@pytest.fixture(autouse=True)
def ids():
    """Of topics 1 to 12, of which the even ones are confirmed and the odd ones suggested."""
    with KnowledgeBase.open(Path("kb"), create=True) as kb:
        kb.declare_fields("mine", [LAYER])
        return {
            topic: store_solved(
                kb,
                topic,
                status="suggested" if topic % 2 else "confirmed",
                fields={"layer": "driver"},
                provenance=ASKED,
            )
            for topic in range(1, 13)
        }


def run(*arguments):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def drawn(*arguments):
    rows = json.loads(run("labels", "draw", *arguments, "--json").stdout)
    return [row["topic_id"] for row in rows]


def agreement():
    return json.loads(run("labels", "agreement", "--json").stdout)


def label_file(reviewer, *statuses, **more):
    lines = [
        {"topic_id": topic, "labelled_by": "people", "reviewer": reviewer, "status": status} | more
        for topic, status in enumerate(statuses, 1)
    ]
    Path("in.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return "in.jsonl"


def statuses_by_person():
    lines = map(json.loads, run("labels", "export").stdout.splitlines())
    return [(line["topic_id"], line["reviewer"], line["status"]) for line in lines]


def test_a_seed_fixes_the_sample_and_a_larger_one_extends_it():
    first = drawn(4, "--seed", 7)
    assert drawn(4) == drawn(2) == first
    extended = drawn(9)
    assert (extended[:4], len(set(extended))) == (first, 9)
    assert drawn(9, "--replace", "--seed", 7) == extended != drawn(9, "--replace", "--seed", 8)


def test_an_extension_keeps_to_the_first_draws_population(ids):
    drawn(2, "--status", "confirmed")
    with KnowledgeBase.open(Path("kb")) as kb:
        store_solved(kb, 14)
        kb.reviews.reject(*seen(kb, ids[2]))
        kb.withdraw(solved_thread(4).identity, Moment())
    assert sorted(drawn(50)) == [2, 6, 8, 10, 12]
    with pytest.raises(UsageError, match=r"--status confirmed.*--replace"):
        drawn(50, "--status", "suggested")
    with pytest.raises(UsageError, match="nothing was drawn"):
        drawn(5, "--replace", "--status", "unresolved")
    assert len(drawn(1)) == 5


def test_a_draw_shows_no_generated_text_and_marks_what_was_seen(ids):
    with KnowledgeBase.open(Path("kb")) as kb:
        kb.reviews.mark_shown([ids[3]])
    result = run("labels", "draw", 12, "--json")
    assert [row["topic_id"] for row in json.loads(result.stdout) if row["seen"]] == [3]
    assert "Decrement" not in result.output


def test_agreement_between_people_and_with_the_model():
    before = run("export").stdout
    run("labels", "import", label_file("Ada", *["suggested", "confirmed"] * 2))
    bos = ["suggested", "confirmed", "confirmed", "confirmed"]
    run("labels", "import", label_file("Bo", *bos, fields={"layer": "User code"}))
    report = agreement()
    status, layer = report["fields"]["status"], report["fields"]["layer"]
    assert (status["threads"], status["agreement"], status["kappa"]) == (4, 0.75, 0.5)
    assert (status["model"]["threads"], status["model"]["kappa"]) == (3, 1)
    assert [(pair["between"], pair["kappa"]) for pair in status["pairs"]] == [
        (["Ada", "Bo"], 0.5),
        (["Ada", "(model)"], 1),
        (["Bo", "(model)"], 0.5),
    ]
    assert (layer["threads"], layer["model"]["agreement"]) == (0, 0)
    ((disagreement),) = report["disagreements"]
    assert disagreement["fields"] == {"status": {"Ada": "suggested", "Bo": "confirmed"}}
    assert "75% (30% to 95%)" in run("labels", "agreement").stdout
    assert run("export").stdout == before


def test_the_suite_has_the_settled_labels_and_says_what_it_left_out(ids):
    run("labels", "import", label_file("Ada", "confirmed", "confirmed", "confirmed", "unresolved"))
    run("labels", "import", label_file("Bo", "confirmed", "suggested", "unresolved"))
    label_as("Cy", ids[2], status="unresolved", settles=True)
    with KnowledgeBase.open(Path("kb")) as kb:
        kb.reviews.approve(*seen(kb, ids[3]))
        kb.reviews.reject(*seen(kb, ids[4]))
    assert "1 thread" in run("export", "--format", "suite").stderr
    labels = [case.label for case in load_suite(Path("kb-suite"), accepted=False).cases]
    assert [(one.topic_id, one.status, one.reviewer) for one in labels] == [
        (1, "confirmed", None),
        (2, "unresolved", "Cy"),
        (4, "unresolved", "Ada"),
    ]
    before = statuses_by_person()
    assert "Imported 0" in run("labels", "import", "kb-suite").stderr
    assert statuses_by_person() == before


def test_a_colleagues_copy_brings_their_labels_and_leaves_ours(ids):
    label_as("Ada", ids[1], status="unresolved")
    shutil.copytree("kb", "copy")
    label_as("Bo", ids[1], folder="copy", status="suggested")
    label_as("Ada", ids[1], status="confirmed")
    run("labels", "export", "--kb", "copy", "--out", "bo.jsonl")
    for _ in range(2):
        run("labels", "import", "bo.jsonl")
        assert statuses_by_person() == [(1, "Ada", "confirmed"), (1, "Bo", "suggested")]
    run("labels", "import", label_file("bo ", "unresolved"))
    assert statuses_by_person() == [(1, "Ada", "confirmed"), (1, "Bo", "unresolved")]


def test_labels_with_no_name_never_replace_someone_elses(ids):
    label_as(None, ids[1], status="unresolved")
    with pytest.raises(UsageError, match="--reviewer"):
        run("labels", "import", label_file(None, "confirmed"))
    run("labels", "import", "in.jsonl", "--reviewer", "Bo")
    assert statuses_by_person() == [(1, None, "unresolved"), (1, "Bo", "confirmed")]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"topic_id": 99}, "topic 99 is not in this knowledge base"),
        ({"topic_id": 1}, "differently on line 1"),
        ({"status": "solved"}, '"status" should be'),
        ({"status": None}, 'gives no "status"'),
        ({"fix_posts": [4711]}, "no such post"),
        ({"fields": {"layer": "kernel"}}, "layer must be one of"),
        ({"labelled_by": "model"}, "only people's labels"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_imported(changes, message):
    bad = {"topic_id": 2, "labelled_by": "people", "reviewer": "Bo", "status": "suggested"}
    with Path(label_file("Bo", "confirmed")).open("a") as file:
        file.write(json.dumps(bad | changes))
    with pytest.raises(UsageError, match=f"in.jsonl:2: .*{message}"):
        run("labels", "import", "in.jsonl")
    assert agreement()["reviewers"] == {}


def test_names_are_in_the_exports_and_off_the_site(ids):
    label_as("Adalbert", ids[1], status="unresolved")
    with KnowledgeBase.open(Path("kb"), reviewer="Adalbert") as kb:
        kb.reviews.approve(*seen(kb, ids[1]))
    assert json.loads(run("export").stdout.splitlines()[0])["review"]["reviewer"] == "Adalbert"
    run("export", "--format", "markdown")
    files = [path for path in Path("kb-markdown").rglob("*") if path.is_file()]
    assert files
    assert [path for path in files if b"Adalbert" in path.read_bytes()] == []


def test_the_later_label_wins_whatever_the_zone_of_its_time():
    def send(status, time):
        label = {"topic_id": 1, "labelled_by": "people", "status": status, "labelled_at": time}
        Path("in.jsonl").write_text(
            "\n".join(json.dumps(label | {"reviewer": name}) for name in ("Bo", "bo"))
        )
        run("labels", "import", "in.jsonl")
        return json.loads(run("labels", "export").stdout)["status"]

    assert send("confirmed", "2026-05-01T18:00:00+09:00") == "confirmed"
    assert send("unresolved", "2026-05-01T10:00:00Z") == "unresolved"
    assert send("suggested", "2026-05-01T11:00:00+02:00") == "unresolved"
    with pytest.raises(UsageError, match=r"in\.jsonl:1: .*labelled_at"):
        send("suggested", "yesterday")
