import pytest

from summarizer.facts.error_lines import MAX_ERRORS, find_errors
from summarizer.facts.prose import MAX_LENGTH
from summarizer.facts.signatures import signature
from tests.builders import make_thread


def texts(post):
    return [error.text for error in find_errors(make_thread(("ann", post)))]


def fenced(code):
    return f"```\n{code}\n```"


@pytest.mark.parametrize("wrap", [str, fenced], ids=["plain", "fenced"])
@pytest.mark.parametrize(
    ("before", "message"),
    [
        ("", "ValueError: the grid needs 3 rows"),
        ("[rank3]: ", "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"),
        ("train.py:12: ", "UserWarning: the sampler is empty"),
        ("Caused by: ", "java.io.IOException: pipe closed"),
        ("", "src/grid.cpp:10:4: error: 'Cell' does not name a type"),
        ("", "grid.cpp(10): error C2065: 'cell': undeclared identifier"),
        ("grid.o: ", "undefined reference to `Grid::draw()'"),
        ("[Mon Jan  5 10:00:00 2026] ", "ERROR: Could not load Grid.xml"),
        ("2026-01-05 10:00:00,123 ", "ERROR worker lost its lease"),
        ("2026-01-05 10:00:00,123 ", "WARNING worker lost its lease"),
        ("node1:44:44 [0] ", "NCCL WARN no route to peer"),
        ("", "Segmentation fault (core dumped)"),
        ("", "CMake Error at grid/CMakeLists.txt:4 (message):\n  No compiler for the grid"),
        ("Traceback (most recent call last):\n  step()\n", "NotImplementedError"),
    ],
)
def test_pasted_output_is_found_verbatim(wrap, before, message):
    assert texts(wrap(before + message)) == [message]


@pytest.mark.parametrize(
    "post",
    [
        "It dies with `KeyError: 'left' is unset` on the second pass.",
        "It says “KeyError: 'left' is unset” on the second pass.",
        "It stops (KeyError: 'left' is unset) on the second pass.",
        "It gives this error: KeyError: 'left' is unset when I run the second pass.",
        "In that case it throws KeyError: 'left' is unset as soon as it starts.",
        "KeyError: 'left' is unset How can this be mended?",
    ],
)
def test_the_writers_own_words_are_cut_away(post):
    assert texts(post) == ["KeyError: 'left' is unset"]


def test_running_out_of_gpu_memory_counts_when_reported_in_a_sentence():
    assert texts("After an hour I get a CUDA out of memory error.") == ["CUDA out of memory"]


def test_an_announced_message_needs_no_level():
    post = "I get the following error:\n\n" + fenced("Unable to open the grid")
    assert texts(post) == ["Unable to open the grid"]


@pytest.mark.parametrize(
    ("post", "message"),
    [
        ("**Error:**\n\nUnsupported grid of 3 rows", "Unsupported grid of 3 rows"),
        ("This error comes at once:\n" + fenced("A row is missing\nBye"), "A row is missing"),
        ("The error from the loader is: Row 3 has no cells", "Row 3 has no cells"),
        ("Then it says 'the grid is not supported' and stops.", "the grid is not supported"),
        (fenced("row 1 read\nRow 2 exceeds the shelf"), "Row 2 exceeds the shelf"),
        (fenced("Shelf error: Attempted to lift 3 rows"), "Shelf error: Attempted to lift 3 rows"),
        (fenced("Makefile:4: *** no shelf.  Stop."), "Makefile:4: *** no shelf.  Stop."),
        (fenced(">   assert rows() == 2\nE   assert 1 == 2"), "assert 1 == 2"),
        (fenced("dyld[12]: Library not loaded: libgrid"), "dyld[12]: Library not loaded: libgrid"),
        (fenced("{\n 'message': 'The grid is not supported.',\n}"), "The grid is not supported."),
        ("ERROR:  [Errno 98] error while binding", "ERROR:  [Errno 98] error while binding"),
    ],
    ids=[
        *("announced", "led up to", "announced in the line", "quoted", "last in its block"),
        *("named", "make", "pytest", "with a pid", "in a reply's JSON", "errno"),
    ],
)
def test_a_message_without_a_level_is_known_by_its_place(post, message):
    assert texts(post) == [message]


def test_a_logged_complaint_counts_beside_an_exception_if_the_title_names_it():
    complaint = "The input exceeds the allowed length (9 rows)."
    post = fenced(f"[2026-01-05 10:00:00] {complaint}\nTypeError: no rows to compare")
    named = make_thread(("ann", post), title="Input exceeds the allowed length")
    assert find_errors(named)[0].text == complaint
    assert texts(post) == ["TypeError: no rows to compare"]


def test_half_of_a_surrogate_pair_does_not_stop_the_reading():
    assert texts("ValueError: no \ud800 here") == ["ValueError: no \ud800 here"]


@pytest.mark.parametrize(
    "post",
    [
        'The manual has it that "a grid must be square", so mine is.',
        "The error is:\n\n> ValueError: quoted\n\nUntil then the failed rows stay.",
        fenced('fprintf(stderr, "CUDA error: %s\\n", cudaGetErrorString(status));'),
        fenced('log(level, "CUDA error: %d", status);'),
        fenced("Raises:\n    ValueError: If the grid is empty."),
        "Raises RuntimeError: if the grid is empty.",
        fenced("cudaErrorMemoryAllocation = 2"),
        fenced("MeanSquaredError: 0.41"),
        fenced("Failed requests:        0"),
        fenced("4 tests passed; 0 tests failed"),
        fenced('upload --all || echo "Failed to upload the grid"'),
        fenced('raise ValueError("no rows")'),
        fenced('raise RuntimeError("CUDA error: not ready")'),
        fenced("try:\n    step()\nexcept KeyError: pass"),
        "try: step() except ValueError: print(rows)",
        fenced('print("ERROR: no rows")'),
        fenced('std::cerr << "error: no rows" << std::endl;'),
        fenced("class GridError: pass"),
        fenced("if (status == CUDNN_STATUS_BAD_PARAM) {"),
        fenced("error: Optional[str] = None"),
        fenced("Epoch 3, test error: 0.12"),
        "A RuntimeError is raised whenever memory runs low, and that error is hard to read.",
        "Warning: I am new to all this.",
        "Here is the error: I forgot to close the file.",
        "You may meet CUDA out of memory with a larger batch.",
        "> ValueError: quoted from someone else\n\nTry again.",
    ],
)
def test_source_code_talk_and_quotes_are_no_errors(post):
    assert texts(post) == []


def test_repeats_are_dropped_and_the_question_comes_first():
    thread = make_thread(
        ("ann", fenced("UserWarning: slow path\nIndexError: row 4 of 3\nIndexError: row 9 of 3")),
        ("bob", "For me it is\nIndexError: row 1 of 0\nOSError: disk gone"),
    )
    assert [(error.post, error.text) for error in find_errors(thread)] == [
        (1, "IndexError: row 4 of 3"),
        (1, "UserWarning: slow path"),
        (2, "OSError: disk gone"),
    ]


def test_a_closing_line_counts_only_when_the_fault_itself_is_not_shown():
    closing = "error: ld returned 1 exit status"
    assert texts(fenced(f"ld: cannot find -lgrid\ncollect2: {closing}")) == ["cannot find -lgrid"]
    assert texts(fenced(f"collect2: {closing}")) == [closing]


def test_count_and_length_are_capped():
    posts = [("ann", f"KeyError: {letter * 3} " + "and on " * 500) for letter in "abcdefghijklmnop"]
    errors = find_errors(make_thread(*posts))
    assert len(errors) == MAX_ERRORS
    assert max(len(error.text) for error in errors) <= MAX_LENGTH


@pytest.mark.parametrize("filler", ["step 1 loss 0.5\n", " ", "a.", "WARNING: slow disk\n"])
def test_the_error_at_the_end_of_a_huge_log_is_found(filler):
    log = filler * (300_000 // len(filler))
    assert "OSError: disk gone" in texts(fenced(f"{log}\nOSError: disk gone"))


@pytest.mark.parametrize(
    ("expected", "lines"),
    [
        (
            "CUDA out of memory",
            [
                "RuntimeError: CUDA out of memory. Tried to allocate 20.00 MiB (GPU 0; 4 GiB)",
                "[rank1]: torch.cuda.OutOfMemoryError: CUDA out of memory. Tried to allocate 1 GiB",
                "CUDA out of memory",
            ],
        ),
        (
            "CUDA error: out of memory",
            [
                "RuntimeError: CUDA error: out of memory",
                "RuntimeError: cuda runtime error (2) : out of memory at /build/Storage.cu:58",
                "torch.AcceleratorError: CUDA error: out of memory CUDA kernel errors might be",
            ],
        ),
        (
            "ValueError: got [N] on cuda:N at N",
            [
                "ValueError: got [3, 4] on cuda:0 at 0x7f00",
                "[rank7]: ValueError: got [1,2,3] on cuda:3 at 0xdeadbeef. Check the grid.",
            ],
        ),
        (
            "FileNotFoundError: [Errno 2] No such file: <path>",
            [
                "FileNotFoundError: [Errno 2] No such file: '/home/ann/my grid.pt'",
                "FileNotFoundError: [Errno 2] No such file: ‘C:\\data\\grid.pt’",
            ],
        ),
        (
            "error: 'Cell' does not name a type",
            [
                "a/grid.cpp:1:2: error: ‘Cell’ does not name a type",
                "main.cpp:90:12: error: 'Cell' does not name a type",
            ],
        ),
        (
            "CUBLAS_STATUS_NOT_SUPPORTED",
            ["RuntimeError: CUDA error: CUBLAS_STATUS_NOT_SUPPORTED when calling `gemm(a)`"],
        ),
        ("rows differ: N and N", ["RuntimeError: rows differ: 2 and 3", "rows differ: 4 and 5"]),
        (
            "ERROR: lease lost",
            ["[Mon Jan  5 10:00:00 2026] ERROR: lease lost", "2026-01-05 [ERROR] lease lost"],
        ),
    ],
)
def test_like_errors_share_a_signature(expected, lines):
    assert {signature(line) for line in [*lines, expected]} == {expected}


def test_unlike_errors_stay_apart():
    lines = [
        "RuntimeError: CUDA error: device-side assert triggered",
        "RuntimeError: CUDA error: invalid device ordinal",
        "RuntimeError: cuDNN error: CUDNN_STATUS_BAD_PARAM",
        "RuntimeError: cuDNN error: CUDNN_STATUS_NOT_SUPPORTED",
        "ModuleNotFoundError: No module named 'grid'",
        "ModuleNotFoundError: No module named 'cell'",
        "TypeError: float16 is not allowed",
        "TypeError: float64 is not allowed",
        "a.c:1:1: fatal error: GL/gl.h: No such file or directory",
        "a.c:1:1: fatal error: X11/Xlib.h: No such file or directory",
        "OSError: [WinError 126]",
        "OSError: [WinError 1455]",
    ]
    assert len(set(map(signature, lines))) == len(lines)


@pytest.mark.parametrize(
    ("title", "text", "key"),
    [
        ("KeyError: no such grid", "KeyError: no such grid", "KeyError: no such grid"),
        ("Cuda out of memory on a tiny grid", "Cuda out of memory", "CUDA out of memory"),
        (
            "Help! Cuda error: device-side assert triggered when I train",
            "Cuda error: device-side assert triggered",
            "CUDA error: device-side assert triggered",
        ),
        ("No CUDA GPUs are available in Docker", *["No CUDA GPUs are available"] * 2),
    ],
)
def test_an_error_that_only_the_title_gives_counts(title, text, key):
    thread = make_thread(("ann", "See above.\n\nUserWarning: the sampler is empty"), title=title)
    error, warning = find_errors(thread)
    assert (error.text, error.signature, error.post) == (text, key, 1)
    assert warning.text.startswith("UserWarning")


@pytest.mark.parametrize(
    ("title", "posted"),
    [
        ("KeyError: no such grid in my loader", "KeyError: no such grid"),
        ("Cuda out of memory again", "CUDA error: out of memory"),
        ("Error when building the grid", "KeyError: no such grid"),
        ("How do I handle a ValueError?", "KeyError: no such grid"),
    ],
)
def test_a_title_that_repeats_or_only_mentions_an_error_adds_none(title, posted):
    assert [e.text for e in find_errors(make_thread(("ann", posted), title=title))] == [posted]
