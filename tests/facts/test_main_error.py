import json
from pathlib import Path

import pytest

from summarizer.facts.error_lines import errors_in, find_errors, main_error_in, main_error_of
from summarizer.facts.families import family_of, shipped_families
from summarizer.facts.signatures import codes_in, signature
from tests.builders import make_thread

# The site's search is tested on the same cases.
CASES = json.loads(Path(__file__).with_name("pasted.json").read_text(encoding="utf-8"))
LAUNCHER = "ERROR:torch.distributed.elastic.multiprocessing.api:failed (exitcode: 1) local_rank: 0"


def main_of(*posts, title="It stops"):
    thread = make_thread(*posts, title=title)
    main = main_error_of(find_errors(thread), thread)
    return main and main.text


@pytest.mark.parametrize(
    "wrap", ["{}", "It ends so:\n\n```\n{}\n```\n\nWhy?"], ids=["bare", "post"]
)
@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_the_main_error_of_pasted_output(case, wrap):
    main = main_error_in(wrap.format(case["pasted"]))
    family = family_of(main, shipped_families())
    assert (main.signature, family and family.name) == (case["signature"], case["family"])
    assert signature(main.text) == main.signature


def test_no_frame_and_no_source_line_of_a_logged_traceback_is_an_error():
    case = next(case for case in CASES if case["name"] == "logged traceback")
    assert [error.text for error in errors_in(case["pasted"])] == ["KeyError: 'tile_size'"]


@pytest.mark.parametrize(
    "wrapper",
    [
        LAUNCHER,
        "Aborted (core dumped)",
        "collect2: error: ld returned 1 exit status",
        "RuntimeError: Engine core initialization failed. See root cause above.",
        "Exception: Process 0 terminated with the following error:",
    ],
)
def test_a_wrapper_alone_is_an_error_but_never_the_main_one(wrapper):
    assert len(errors_in(f"```\n{wrapper}\n```")) == 1
    assert main_error_in(f"```\n{wrapper}\n```") is None


@pytest.mark.parametrize("label", ["**ValueError:**", "**ValueError**:"])
def test_a_label_in_bold_keeps_its_message(label):
    assert main_error_in(f"{label} the grid is empty").text == "ValueError: the grid is empty"


def test_an_older_drivers_xid_line_is_a_cuda_error_too():
    main = main_error_in("NVRM: Xid (0000:01:00): 13, Graphics SM fault")
    assert family_of(main, shipped_families()).name == "other-cuda"


def test_a_failure_that_gives_its_reason_is_no_wrapper():
    assert main_error_in("RuntimeError: the task failed: the disk is full")


def test_an_error_that_only_a_reply_quotes_is_not_the_main_one():
    assert main_of(("ann", "It is slow."), ("bob", "I once had\nKeyError: no grid")) is None


def test_the_asker_may_paste_the_error_on_request():
    posts = ("ann", "It stops."), ("bob", "With what?"), ("ann", "KeyError: no grid")
    assert main_of(*posts) == "KeyError: no grid"


def test_the_title_chooses_among_several_errors():
    post = ("ann", "KeyError: no grid\n\nValueError: the shelf is too narrow")
    assert main_of(post) == "KeyError: no grid"
    assert main_of(post, title="The shelf is too narrow") == "ValueError: the shelf is too narrow"


def test_a_warning_in_a_long_log_is_the_main_error_only_if_the_title_is_about_it():
    warning = "WARNING 03-01 10:00:00 [cache.py:9] the cache is nearly full"
    post = ("ann", "```\n" + "INFO 03-01 10:00:00 [run.py:1] step\n" * 40 + warning + "\n```")
    assert main_of(post) is None
    assert main_of(post, title="Why does it say that the cache is nearly full?") == warning


@pytest.mark.parametrize(
    "line",
    [
        "HTTPError: {} Client Error for url: https://example.org/a",
        "HTTPError: HTTP Error {}: refused",
        "APIError: Error code: {} - refused",
        "OSError: [Errno {}] refused",
        "the child exited with code {}",
    ],
)
def test_a_signature_keeps_a_code(line):
    one, other = (signature(line.format(code)) for code in (401, 404))
    assert one != other
    assert codes_in(one) != codes_in(other)


@pytest.mark.parametrize(
    "line",
    [
        "ValueError: the error {}.5 is above the tolerance",
        "RuntimeError: worker (pid {}) is killed by signal: Killed.",
        "MemoryError: malloc returned {} MiB too few",
        "IndexError: index {} is out of bounds",
    ],
)
def test_a_signature_drops_a_number_that_is_no_code(line):
    assert signature(line.format(401)) == signature(line.format(404))


@pytest.mark.slow
@pytest.mark.parametrize(
    "unit", ["[a] ", "ERROR ", "Error: ", '  File "a", line 1\n', "a: ", "`", "1:", "torch "]
)
@pytest.mark.parametrize("between", ["", "\n"])
def test_a_huge_repetitive_post_is_read_to_its_end(unit, between):
    text = (unit + between) * (200_000 // len(unit)) + "\n\nOSError: disk gone"
    assert "OSError: disk gone" in [error.text for error in errors_in(text)]


def test_the_further_lines_of_a_logged_record_are_no_errors():
    record = [
        "Traceback (most recent call last):",
        '  File "job.py", line 3, in run',
        "",
        "    return step(grid)",
        "           ^^^^^^^^^^",
        "RuntimeError: CUDA error: misaligned address",
        "For debugging consider passing CUDA_LAUNCH_BLOCKING=1",
    ]
    log = "\n".join(f"ERROR 03-01 10:00:00 [core.py:77] {line}\nINFO: tick" for line in record)
    assert [error.signature for error in errors_in(log)] == ["CUDA error: misaligned address"]


def test_a_complaint_after_which_the_log_goes_on_is_no_error():
    complaint = "```\nload_plugin: failed to find the optional codec\n"
    assert main_error_in(complaint + "```")
    assert not main_error_in(complaint + "step: one more tile\n" * 30 + "```")


def test_a_labelled_title_in_the_writers_own_words_is_no_error():
    assert main_of(("ann", "See the title."), title="[Bug]: Cannot use a shorter context") is None


@pytest.mark.parametrize(
    "text",
    [
        "```\n==41== ERROR SUMMARY: 0 errors from 0 contexts\n```",
        "```\nnpm ERR! node v20.1.0\n```",
        "NCCL error if the graph is on",
        "Illegal memory access is hard to debug",
    ],
)
def test_a_tools_summary_and_talk_in_a_familys_words_are_no_errors(text):
    assert errors_in(text) == ()


def test_a_title_that_names_only_a_library_gives_no_main_error():
    assert main_of(("ann", "See the title."), title="NCCL error if the graph is on") is None
