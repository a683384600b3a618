"""The pictures that the picture suites run on, made from the sample photos of two libraries."""

import numpy as np
from matplotlib.cbook import get_sample_data
from PIL import Image
from sklearn.datasets import load_sample_image


def sample_photos() -> dict[str, Image.Image]:
    """Return the two photos of scikit-learn (640 x 427) and the one of Matplotlib (512 x 600)."""
    photos = {n: Image.fromarray(load_sample_image(f"{n}.jpg")) for n in ("china", "flower")}
    with Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False)) as portrait:
        return photos | {"portrait": portrait.convert("RGB")}


def enlarged(photo: Image.Image, size: tuple[int, int] = (4000, 3000)) -> Image.Image:
    """Return `photo` stretched by Lanczos resampling, with noise like a sensor's.

    Each channel of each pixel gets its own Gaussian noise, of variance 4 + level / 8: a floor, and
    a part that grows with the light. That is 2 levels in black and 6 in white.
    """
    levels = np.asarray(photo.resize(size, Image.Resampling.LANCZOS), np.float32)
    noise = np.random.default_rng(0).standard_normal(levels.shape, np.float32)
    noisy = levels + noise * np.sqrt(4 + levels / 8)
    return Image.fromarray(np.rint(noisy).clip(0, 255).astype(np.uint8))
