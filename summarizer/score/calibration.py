"""The fitted coefficients of the locator and the confidence, kept as plain JSON."""

import functools
import json
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from summarizer.entry import FittedOn, Frozen
from summarizer.errors import UsageError
from summarizer.files.reading import read_text
from summarizer.locate.weights import LocatorWeights, Weights
from summarizer.messages import first_fault

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("calibration.json")


class ConfidenceFit(Frozen):
    fitted_on: FittedOn
    right_post: Weights  # These give the chance that the first fix post is the right one.
    right_facts: Weights  # These give the chance that a fix from the right post has the key facts.
    # These give the chance that the thread has a fix at all. Without them `right_post` covers that.
    has_fix: Weights = {}
    most_above_model: float = 1.0  # How far the result may lie above the model's own confidence.


class Calibration(Frozen):
    format: Literal["summarize-calibration"]
    version: int
    locator: LocatorWeights
    # There is one for each model and prompt. The first is the general one.
    confidence: tuple[ConfidenceFit, ...]

    def fit_for(self, model: str, prompt: str | None) -> ConfidenceFit | None:
        fits = ((fit, fit.fitted_on) for fit in self.confidence)
        return next((fit for fit, on in fits if (on.model, on.prompt) == (model, prompt)), None)


@functools.cache
def shipped_calibration() -> Calibration:
    return Calibration.model_validate_json(SHIPPED.read_bytes())


@functools.cache
def fit_for_any_model(reader: str) -> ConfidenceFit | None:
    """A shipped fit that serves every model behind one reader, until the user fits their own."""
    path = SHIPPED.with_name(f"{reader}.json")
    return ConfidenceFit.model_validate_json(path.read_bytes()) if path.exists() else None


def load_calibration(path: Path | None) -> Calibration:
    if path is None:
        return shipped_calibration()
    mend = "Write one with `summarize calibrate`."
    try:
        data = json.loads(read_text(path, mend))
        version = data.get("version") if isinstance(data, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise UsageError(f"{path} was written by a newer summarize. Upgrade to use it.")
        calibration = Calibration.model_validate(data)
    except ValidationError as error:
        raise UsageError(f"{path} is not a calibration ({first_fault(error)}). {mend}") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"Cannot read the calibration {path} ({error}). {mend}") from None
    if not calibration.confidence:
        raise UsageError(f"{path} holds no confidence fit. {mend}")
    return calibration
