"""The usual script that repaints a photo in k colours: PHOTO OUTPUT K SEED [PIXELS_TO_FIT]."""

import sys

import numpy as np
from PIL import Image
from sklearn.cluster import KMeans

if __name__ == "__main__":
    source, output = sys.argv[1:3]
    k, seed, *sample = map(int, sys.argv[3:])
    photo = np.asarray(Image.open(source).convert("RGB"))
    pixels = photo.reshape(-1, 3).astype(np.float32)
    model = KMeans(k, random_state=seed)
    if sample:
        chosen = np.random.default_rng(seed).integers(len(pixels), size=sample[0])
        labels = model.fit(pixels[chosen]).predict(pixels)
    else:
        labels = model.fit_predict(pixels)
    colours = model.cluster_centers_.round().astype(np.uint8)
    Image.fromarray(colours[labels].reshape(photo.shape)).save(output)
