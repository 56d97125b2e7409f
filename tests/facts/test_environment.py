import pytest

from summarizer.facts.environment import find_environment
from tests.builders import make_thread


def stated(*posts):
    return {item.name: item.version for item in find_environment(make_thread(*posts))}


@pytest.mark.parametrize(
    ("post", "expected"),
    [
        (
            "I'm using PyTorch 2.1.0+cu121 with CUDA 12.1 on Ubuntu 22.04.",
            {"torch": "2.1.0+cu121", "CUDA": "12.1", "OS": "Ubuntu 22.04"},
        ),
        ("My GPU is an RTX 3090 Ti, and it stalls.", {"GPU": "RTX 3090 Ti"}),
        ("Set-up:\n- Python: 3.11\n- cuDNN version 8.9", {"Python": "3.11", "cuDNN": "8.9"}),
        ("```\ntorch==2.2.1\n```", {"torch": "2.2.1"}),
        ("We are running GridStore 7.1.2 in production.", {"GridStore": "7.1.2"}),
        ("I have CUDA 11.8 but the guide asks for CUDA 12.4.", {"CUDA": "11.8"}),
        ("The loss is NaN on torch 2.1.0+cu118.", {"torch": "2.1.0+cu118"}),
        ("It runs fine on torch 1.13 but hangs with torch 2.0.1.", {"torch": "2.0.1"}),
        ("I am on torch 2.0 and want to move to Python 3.12.", {"torch": "2.0"}),
        ("The box has CUDA 12.2 and Python 3.11.", {"CUDA": "12.2", "Python": "3.11"}),
    ],
)
def test_what_the_asker_states_is_found(post, expected):
    assert stated(("ann", post)) == expected


def test_collect_env_and_nvidia_smi_are_read():
    post = """```
PyTorch version: 2.3.0
CUDA used to build PyTorch: 12.1
OS: Debian GNU/Linux 12 (bookworm) (x86_64)
Python version: 3.10.4 (main) (64-bit runtime)
cuDNN version: Could not collect
| NVIDIA-SMI 550.54    Driver Version: 550.54    CUDA Version: 12.4 |
|   0  NVIDIA A10G        Off | 00000000:00:1E.0 Off |
```"""
    assert stated(("ann", post)) == {
        "torch": "2.3.0",
        "CUDA": "12.1",
        "OS": "Debian GNU/Linux 12",
        "Python": "3.10.4",
        "driver": "550.54",
        "CUDA (driver)": "12.4",
        "GPU": "NVIDIA A10G",
    }


@pytest.mark.parametrize(
    "post",
    [
        "PyTorch 2.0 brought a compiler.",
        "Should I use CUDA 12.1?",
        "The guide recommends CUDA 12.1 and Python 3.9.",
        "> torch.__version__\n> 1.4.0\n\nSame trouble here.",
        "If I use CUDA 12.1, it may break.",
        "I have to install CUDA 12.1 for that.",
        "I have not tried torch 2.4 yet.",
        "I have read that torch 2.4 is faster.",
        "The project requires:\n- Python 3.9\n- CUDA 11.3",
        "I have a model saved long ago by torch 1.5.",
        "I use the database driver 1.0 here.",
        "```\n|   0  NVIDIA GeForce ...  Off | 00000000:01:00.0 |\n```",
        "I am using cuda:0 and cuda:1.",
        "I have it in /usr/lib/python3.8/site-packages.",
        "> I'm using CUDA 9.0\n\nSame trouble here.",
    ],
)
def test_a_mere_mention_is_left_out(post):
    assert stated(("ann", post)) == {}


def test_a_heading_about_requirements_does_not_reach_a_list_far_below():
    post = "It should work:\n" + "one more step\n" * 20 + "Python: 3.11.2"
    assert stated(("ann", post)) == {"Python": "3.11.2"}


def test_only_the_asker_counts_and_the_cure_is_not_the_set_up():
    assert stated(
        ("ann", "It stalls."),
        ("bob", "I'm using torch 2.4 without trouble. What do you have?"),
        ("ann", "I have CUDA 11.8."),
        ("ann", "I installed torch 2.4 and it works."),
    ) == {"CUDA": "11.8"}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("PyTorch version            : 2.5.1+cu121", {"torch": "2.5.1+cu121"}),
        ("CUDA used to build PyTorch : 12.1", {"CUDA": "12.1"}),
        ("GCC version                : (Debian 12.2.0-14) 12.2.0", {"GCC": "12.2.0"}),
        ("- PyTorch version (GPU?): 2.2.0 (True)", {"torch": "2.2.0"}),
        ("- `transformers` version: 4.40.0", {"transformers": "4.40.0"}),
        ("Python: 3.12.1 | packaged by conda-forge | (main)", {"Python": "3.12.1"}),
        ("INFO 2026-01-05T10:00:00Z PyTorch: 2.4.0", {"torch": "2.4.0"}),
        ("pytorch        2.0.1     py3.10_cuda11.7_cudnn8.5.0_0    pytorch", {"torch": "2.0.1"}),
        ("[conda] cudatoolkit    11.8.0     h6a678d5_0", {"CUDA": "11.8.0"}),
        ("[pip3] torch==2.3.1", {"torch": "2.3.1"}),
        ("| torch | 2.3.1 |", {"torch": "2.3.1"}),
        ("torch.__version__  = 2.1.2", {"torch": "2.1.2"}),
        (
            "| NVIDIA-SMI 611.10   KMD Version: 611.10   CUDA UMD Version: 13.4 |",
            {"driver": "611.10", "CUDA (driver)": "13.4"},
        ),
        (">>> print(torch.__version__)\n2.2.2+cu118", {"torch": "2.2.2+cu118"}),
        ("In [2]: torch.__version__\nOut[2]: '1.9.0'", {"torch": "1.9.0"}),
        ("$ python3 --version 3.9.2", {"Python": "3.9.2"}),
        ("Requirement already satisfied: torch>=1 in /v/lib/site (2.0.1)", {"torch": "2.0.1"}),
        ("pip 24.0 from /v/lib/site/pip (python 3.12)", {"Python": "3.12"}),
        ("FROM pytorch/pytorch:2.3.0-cuda12.1-runtime", {"torch": "2.3.0"}),
        ('ARG PYTHON_VERSION="3.11"', {"Python": "3.11"}),
        (
            "OS: Arch, Python 3.10.6, torch 2.0.1",
            {"OS": "Arch", "Python": "3.10.6", "torch": "2.0.1"},
        ),
        ("python: 3.10.6  •  torch: 2.0.1", {"Python": "3.10.6", "torch": "2.0.1"}),
        ("### Python Version\n\n3.11.4", {"Python": "3.11.4"}),
        ("Name: torch\nVersion: 2.4.0", {"torch": "2.4.0"}),
        ("torch version .......... 2.0.1", {"torch": "2.0.1"}),
        ("Shelf 8.1 Python-3.10.12 torch-2.1.0 CPU", {"Python": "3.10.12", "torch": "2.1.0"}),
        ("- CUDA/cuDNN version: 11.1/8.0.5", {"CUDA": "11.1", "cuDNN": "8.0.5"}),
        ("KMD Version : 611.10", {"driver": "611.10"}),
        ("python-dateutil   2.9.0", {}),
        ("Collecting filelock (from torch==2.3.1)", {}),
        ("Python: 3.9 or later", {}),
    ],
)
def test_a_tools_line_is_read_however_it_is_padded(line, expected):
    assert stated(("ann", f"```\n{line}\n```")) == expected
