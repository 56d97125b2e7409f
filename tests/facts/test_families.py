import html
from pathlib import Path

import pytest

from summarizer.errors import UsageError
from summarizer.facts.families import first_match, load_families, match_patterns

EXAMPLES = {
    "out-of-memory": "RuntimeError: cuda runtime error (2) : out of memory",
    "device-side-assert": "Assertion `t >= 0 && t < n_classes` failed.",
    "illegal-access": "CUDA error: an illegal memory access was encountered",
    "device-mismatch": "Input type (torch.FloatTensor) and weight type (torch.cuda.FloatTensor)",
    "no-kernel-image": "CUDA error: no kernel image is available for execution on the device",
    "driver-mismatch": "CUDA driver version is insufficient for CUDA runtime version",
    "cudnn": "cuDNN error: CUDNN_STATUS_EXECUTION_FAILED",
    "cublas": "CUDA error: CUBLAS_STATUS_NOT_INITIALIZED",
    "nccl": "NCCL error in: group.cpp:1, unhandled system error",
    "autograd": "element 0 of tensors does not require grad and does not have a grad_fn",
    "shape": "mat1 and mat2 shapes cannot be multiplied (2x3 and 4x5)",
    "dtype": "Input type (torch.cuda.HalfTensor) and weight type (torch.cuda.FloatTensor)",
    "no-gpu": "RuntimeError: No CUDA GPUs are available",
    "kernel-launch": "RuntimeError: CUDA error: invalid argument",
    "other-cuda": "RuntimeError: CUDA error: unknown error",
    "mixed-precision": "AssertionError: No inf checks were recorded for this optimizer.",
    "checkpoint": "RuntimeError: Error(s) in loading state_dict for Net:",
    "dataloader": "RuntimeError: DataLoader worker (pid 7) is killed by signal: Killed.",
    "distributed": "RuntimeError: Default process group has not been initialized",
    "torchscript": "torch.fx.proxy.TraceError: Proxy object cannot be iterated",
    "unsupported-operator": "Could not run 'aten::add' with arguments from the 'Meta' backend.",
    "argument-type": "AttributeError: 'tuple' object has no attribute 'size'",
    "install": "ModuleNotFoundError: No module named 'torch'",
    "internal-assert": "RuntimeError: n > 0 INTERNAL ASSERT FAILED at a.cpp:1",
}
GOOD = "version: 1\nfamilies:\n  - name: Disk full\n    patterns:\n      - 'no space'\n"


def load(text, encoding="utf-8"):
    Path("f.yaml").write_bytes(text.encode(encoding))
    return load_families(Path("f.yaml"))


def test_each_shipped_family_takes_its_own_error():
    families = load_families()
    first = {name: first_match(families, e)[0].name for name, e in EXAMPLES.items()}
    assert first == {family.name: family.name for family in families}


def matched(text):
    patterns = match_patterns([text])
    return [name for name, e in EXAMPLES.items() if any(p.search(html.escape(e)) for p in patterns)]


def test_match_takes_families_or_a_case_blind_expression():
    assert matched("family:all") == list(EXAMPLES)
    assert matched("family:NCCL, out_of_memory") == ["out-of-memory", "nccl"]
    assert matched("cublas_|hip") == ["cublas"]
    talk = "Does cuDNN or NCCL need a newer driver?"
    assert not any(pattern.search(talk) for pattern in match_patterns(["family:all"]))


def test_one_name_selects_the_gpu_families():
    gpu = matched("family:cuda")
    assert len(gpu) >= 12 and {"out-of-memory", "nccl"} <= set(gpu) and "shape" not in gpu


@pytest.mark.parametrize(
    ("text", "message"),
    [("cuda(", "not a regular expression"), ("family:oops", "Choose from"), ("family:", "Choose")],
)
def test_a_bad_match_is_refused(text, message):
    with pytest.raises(UsageError, match=message):
        match_patterns([text])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (GOOD, "utf-8-sig"),
        (GOOD.replace(" ", "\xa0"), "utf-8"),
        (GOOD.replace("\n", "\r\n"), "utf-16"),
        (
            '{\n\t"version": 1, "families": [{"name": "Disk full", "patterns": ["no space"]}]}',
            "utf-8",
        ),
    ],
)
def test_a_users_file_is_read_however_it_was_saved(text, encoding):
    (family,) = load(text, encoding)
    assert (family.name, family.title, bool(first_match((family,), "No space"))) == (
        "disk-full",
        "Disk full",
        True,
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected 'version: 1'"),
        (GOOD.replace("version: 1", "version: 2\nmore: x"), ":1: version 2 .* Upgrade"),
        (GOOD.replace("version: 1\n", ""), "'version' is missing"),
        (GOOD.replace("patterns", "pattern"), ":4: 'pattern' is not a field"),
        (GOOD.replace("no space", "no (space"), ":5: not a regular expression"),
        (GOOD.replace("no space", "no space|"), ":5: this pattern matches every error"),
        (GOOD.replace("'no space'", "error: no space"), ":5: expected text"),
        (GOOD.replace("'no space'", '"\\bfull"'), ":5: .* backspace"),
        (GOOD.replace("'no space'", '"\\d"'), ":5: .*single quotes"),
        (GOOD + "    patterns: [x]\n", ":6: 'patterns' is given twice"),
        (GOOD + "  - {name: disk-full, patterns: [x]}\n", ":6: the name 'disk-full' is taken"),
    ],
)
def test_a_bad_file_gets_its_line_and_cause(text, message):
    with pytest.raises(UsageError, match=f"f.yaml.*{message}"):
        load(text)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        ("colou?r table", "COLOR TABLE"),
        ("disks* (?:full|failed)|quota", "over quota"),
        (r"x{0,2}y[|(]z", "y(z"),
        (r"(a|b\))?\.so\b", "lib.so"),
        (r"\x41bc", "Abc"),
        ("(?x) no \\s space", "no space"),
        ("défaut d", "DÉFAUT D"),
    ],
)
def test_the_quick_look_for_plain_text_rules_out_no_match(pattern, text):
    (family,) = load(GOOD.replace("no space", pattern))
    assert first_match((family,), text)
    assert not first_match((family,), "something else")
