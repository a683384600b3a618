"""The usual script that groups pictures by their raw pixels: FOLDER OUTPUT K SEED SIDE."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.cluster import KMeans

if __name__ == "__main__":
    folder, output = map(Path, sys.argv[1:3])
    k, seed, side = map(int, sys.argv[3:])
    files = sorted(folder.iterdir())
    pixels = np.array([np.ravel(Image.open(file).resize((side, side))) for file in files], "f4")
    labels = KMeans(k, n_init=10, random_state=seed).fit_predict(pixels)
    lines = (f"{file.name},{label}\n" for file, label in zip(files, labels, strict=True))
    output.write_text("path,cluster\n" + "".join(lines))
