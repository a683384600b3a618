"""From a 12-megapixel JPEG to a PNG in 16 colours, each run a whole process.

The photo is one of the sample photos, enlarged and given noise as `photos.enlarged` says, and saved
at quality 92. The script fits every pixel, or in its quick form 10,000 of them. It works in RGB, so
Shoal is raced both by default, where errors are compared in CIELAB, and with `--space rgb`.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.harness import Case, WrongAnswerError
from benchmarks.photos import enlarged, sample_photos
from benchmarks.processes import python
from shoal.workflows.pictures.spaces import SPACES

SCRIPT = Path(__file__).parents[1] / "photo_script.py"
K = 16
SCRIPTS = {"every pixel": [], "a sample": [10_000]}


def _case(photo: Path, space: str, script: str) -> Case:
    output = photo.with_suffix(".png")

    def run(*arguments: object) -> Path:
        python(*arguments)
        return output

    def errors(repainted: Path) -> dict[str, float]:
        with Image.open(photo) as before, Image.open(repainted) as after:
            old, new = (np.asarray(image.convert("RGB")) for image in (before, after))
        squares = {n: (it.coordinates(old) - it.coordinates(new)) ** 2 for n, it in SPACES.items()}
        return {name: (3 * it.mean(dtype=float)) ** 0.5 for name, it in squares.items()}

    def check(results: dict[str, list[dict[str, float]]]) -> str:
        ours, theirs = (
            {name: np.median([turn[name] for turn in results[runner]]) for name in SPACES}
            for runner in ("shoal", "sklearn")
        )
        pairs = (f"{SPACES[name].name} {ours[name]:.2f} to {theirs[name]:.2f}" for name in SPACES)
        remark = f"Error in {', '.join(pairs)}"
        if ours[space] > theirs[space]:
            raise WrongAnswerError(remark)
        return remark

    flags = ["-k", K, "--space", space, "-o", output]
    return Case(
        f"{photo.stem}, {space}, script fits {script}",
        lambda seed: run("-m", "shoal", "image", photo, *flags, "--seed", seed),
        {"sklearn": lambda seed: run(SCRIPT, photo, output, K, seed, *SCRIPTS[script])},
        check,
        errors,
    )


def cases(data: Path) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        for name, sample in sample_photos().items():
            photo = Path(folder) / f"{name}.jpg"
            enlarged(sample).save(photo, quality=92)
            yield from (_case(photo, space, script) for space in SPACES for script in SCRIPTS)
