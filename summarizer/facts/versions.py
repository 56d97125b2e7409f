"""The packages whose versions are read, and each version cut to its release so that it groups."""

import re
from collections.abc import Iterable

from summarizer.entry import Component

# This maps a spelling in a post (in lower case, without spaces) to the name in an entry.
NAMES = {
    **{name: name for name in ("torch", "torchvision", "torchaudio", "torchtext", "libtorch")},
    **{name: name for name in ("numpy", "transformers", "driver")},
    **{
        name.lower(): name
        for name in (
            *("CUDA", "cuDNN", "NCCL", "ROCm", "TensorRT", "TensorFlow", "ONNX", "JetPack"),
            *("Python", "Java", "GCC", "Clang", "CMake", "Xcode", "MinGW", "Docker", "Kubernetes"),
        )
    },
    "pytorch": "torch",
    "cudatoolkit": "CUDA",
    "nvidiadriver": "driver",
}
# This maps each of those spellings to the package's key in `Entry.versions`.
PACKAGES = {spelling: name.lower() for spelling, name in NAMES.items()}
VERSION = r"\d{1,4}(?:\.(?:\d{1,9}|x\b)){0,3}(?:\.?(?:a|b|rc|dev|post)\d{1,9})?(?:\+\w{1,20})?"
SPELLINGS = "|".join([*sorted(NAMES, key=len, reverse=True), "cuda[ ]toolkit", "nvidia[ ]driver"])
OLDEST_DRIVER = 100  # Smaller numbers belong to other drivers than NVIDIA's.

# These name a product, and are not numbered like a package.
_UNVERSIONED = ("os", "gpu")
_RELEASE = re.compile(r"(\d+)(?:\.(\d+))?")
# "+cu118" is CUDA 11.8 and "+cu92" is CUDA 9.2: the last digit is always the minor version.
_CUDA_BUILD = re.compile(r"\+cu(\d{1,2})(\d)(?!\d)")
# Windows shows driver 425.31 as 25.21.14.2531: the last five digits are NVIDIA's number.
_WINDOWS_DRIVER = re.compile(r"\d+\.\d+\.\d*(\d)\.(\d{1,4})")


def name_of(spelling: str, version: str) -> str | None:
    """The package's name in an entry, or None if the version shows that another is meant."""
    name = NAMES[spelling.casefold().replace(" ", "")]
    return None if name == "driver" and int(re.split(r"\D", version)[0]) < OLDEST_DRIVER else name


def versions_of(environment: Iterable[Component]) -> dict[str, str] | None:
    """Each package's major and minor version, by its name in lower case. A driver has only its
    branch, such as "535". None if the asker states no version."""
    versions: dict[str, str] = {}
    built_for: dict[str, str] = {}
    for component in environment:
        name = component.name.lower()
        if name in _UNVERSIONED or not (release := _RELEASE.match(component.version)):
            continue
        if name == "driver":
            versions[name] = _driver_branch(component.version) or release[1]
        else:
            versions[name] = release[0]
        if build := _CUDA_BUILD.search(component.version):
            built_for[name] = f"{build[1]}.{build[2]}"
    # A wheel brings its own CUDA and runs on that, whichever toolkit is also installed.
    if built_for:
        versions["cuda"] = built_for.get("torch") or next(iter(built_for.values()))
    return versions or None


def _driver_branch(version: str) -> str | None:
    windows = _WINDOWS_DRIVER.fullmatch(version)
    return windows[1] + windows[2].zfill(4)[:2] if windows else None
