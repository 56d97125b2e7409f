"""Shows that every dependency installs from a wheel on each supported Python and platform.

    python -m benchmarks.wheels

It asks pip for a dry run that may use wheels alone, and exits 1 if any of them fails.
"""

import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

PYTHONS = ("3.11", "3.12", "3.13", "3.14")
# pip takes a Linux tag as it is, without the older ones that the same machine can run.
GLIBC_TAGS = ("manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, 36)))
PLATFORMS = {
    "Linux x86": [f"{tag}_x86_64" for tag in GLIBC_TAGS],
    "Linux arm64": [f"{tag}_aarch64" for tag in GLIBC_TAGS],
    "Apple silicon": ["macosx_14_0_arm64"],
    "Windows": ["win_amd64"],
}


def fault_of_dry_run(requirements: list[str], python: str, tags: list[str]) -> str | None:
    with tempfile.TemporaryDirectory() as target:
        command = [sys.executable, "-m", "pip", "install", "--dry-run", "--quiet"]
        command += ["--only-binary=:all:", f"--target={target}", f"--python-version={python}"]
        command += [f"--platform={tag}" for tag in tags]
        result = subprocess.run([*command, *requirements], capture_output=True, text=True)
    errors = [line for line in result.stderr.splitlines() if line.startswith("ERROR")]
    return "\n".join(errors or [result.stderr]) if result.returncode else None


def main() -> int:
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    requirements = project["dependencies"] + project["optional-dependencies"]["dask"]
    failed = False
    for platform, tags in PLATFORMS.items():
        for python in PYTHONS:
            fault = fault_of_dry_run(requirements, python, tags)
            print(f"{platform}, Python {python}: {fault or 'every wheel is there'}", flush=True)
            failed |= fault is not None
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
