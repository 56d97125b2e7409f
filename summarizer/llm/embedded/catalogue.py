"""The models that `--model local` can name."""

from dataclasses import dataclass

CONVERSION_VERSION = 1  # It goes in the file's name, so that two releases can share one folder.


@dataclass(frozen=True, slots=True, kw_only=True)
class BuiltIn:
    repository: str
    revision: str  # Pinned, so that one name always means the same weights and cached replies.
    quantisation: str
    download_bytes: int
    converted_bytes: int
    context: int = 8192

    @property
    def name(self) -> str:
        return f"{self.repository.rpartition('/')[2]}-{self.quantisation}"

    @property
    def file_name(self) -> str:
        return f"{self.name}.v{CONVERSION_VERSION}.gguf"


_DEFAULT = BuiltIn(
    repository="HuggingFaceTB/SmolLM2-1.7B-Instruct",
    revision="31b70e2e869a7173562077fd711b654946d38674",
    quantisation="Q4_0",
    download_bytes=3_425_000_000,
    converted_bytes=1_015_000_000,
)
MODELS = {
    "local": _DEFAULT,
    "local:1.7b": _DEFAULT,
    "local:360m": BuiltIn(
        repository="HuggingFaceTB/SmolLM2-360M-Instruct",
        revision="a10cc1512eabd3dde888204e902eca88bddb4951",
        quantisation="Q8_0",
        download_bytes=726_000_000,
        converted_bytes=387_000_000,
    ),
    "local:135m": BuiltIn(
        repository="HuggingFaceTB/SmolLM2-135M-Instruct",
        revision="12fd25f77366fa6b3b4b768ec3050bf629380bac",
        quantisation="Q8_0",
        download_bytes=271_000_000,
        converted_bytes=145_000_000,
    ),
}
