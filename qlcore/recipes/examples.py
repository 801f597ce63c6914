"""Generated input files for the guides, kept in a temporary directory until Python exits."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw
from sklearn.datasets import load_wine

# For each species: length in pixels, width / length, lobe count and lobe depth.
# Elm and privet differ only in size.
LEAF_PARAMETERS = {
    "elm": (66, 0.56, 0, 0.0),
    "maple": (56, 0.95, 5, 0.22),
    "oak": (63, 0.6, 7, 0.12),
    "privet": (46, 0.56, 0, 0.0),
}
UNKNOWN_LEAF_PARAMETERS = (56, 1, 3, 0.45)  # A clover.
IMAGES_PER_CLASS = 10
IMAGE_SIZE = 96  # Pixels per side.
SUPERSAMPLING_FACTOR = 4  # For anti-aliased edges.
LEAF_SPECIES_PER_SCAN = [["oak", "maple", "maple", "oak"], ["maple", "oak", "oak", "maple"]]


@cache
def example_pictures(new: bool = False) -> Path:
    """Return a directory of drawn leaves, with one subdirectory for each of four species.

    It has the faults of a real data set: a mislabelled leaf, a rotated duplicate, a leaf cut by
    the image border, and a blank image.

    Parameters
    ----------
    new : bool
        Whether to return four unlabelled images instead: two known leaves, a clover and a blank.
    """
    directory = _get_output_directory() / ("new" if new else "leaves")
    rng = np.random.default_rng(int(new))
    blank = Image.new("L", (IMAGE_SIZE, IMAGE_SIZE), "white")
    if new:
        images = {
            "a.png": _draw_leaf(rng, *LEAF_PARAMETERS["oak"]),
            "b.png": _draw_leaf(rng, *LEAF_PARAMETERS["maple"]),
            "clover.png": _draw_leaf(rng, *UNKNOWN_LEAF_PARAMETERS),
            "empty.png": blank,
        }
    else:
        images = {"elm/empty.png": blank}
        for species, parameters in LEAF_PARAMETERS.items():
            for index in range(IMAGES_PER_CLASS):
                images[f"{species}/{index}.png"] = _draw_leaf(rng, *parameters)
        images["oak/3.png"] = _draw_leaf(rng, *LEAF_PARAMETERS["maple"])
        images["maple/9.png"] = images["maple/2.png"].transpose(Image.Transpose.ROTATE_90)
        images["elm/5.png"] = images["elm/5.png"].crop((0, 0, IMAGE_SIZE * 2 // 3, IMAGE_SIZE))
    for name, image in images.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        image.save(directory / name)
    return directory


@cache
def example_scans() -> Path:
    """Return a directory with one scan of eight new leaves, of species of ``example_pictures``."""
    rng = np.random.default_rng(2)
    tiles = [
        [_draw_leaf(rng, *LEAF_PARAMETERS[name]) for name in row] for row in LEAF_SPECIES_PER_SCAN
    ]
    directory = _get_output_directory() / "scans"
    directory.mkdir()
    Image.fromarray(np.vstack([np.hstack(list(map(np.asarray, row))) for row in tiles])).save(
        directory / "tray.png"
    )
    return directory


@cache
def example_table(new: bool = False) -> Path:
    """Return a CSV file of scikit-learn's wine data, as a spreadsheet would save it.

    It has a title, semicolons, decimal commas, bottle numbers, a text column and missing values.

    Parameters
    ----------
    new : bool
        Whether to return three held-out rows with no class instead.
    """
    wines = load_wine(as_frame=True).frame.iloc[:, [0, 1, 4, 6, 10, 12, 13]]
    wines["hue"] = pd.qcut(wines["hue"], 3, labels=["low", "medium", "high"])
    wines.loc[::20, "magnesium"] = np.nan
    wines["cultivar"] = wines.pop("target").map(dict(enumerate("ABC")))
    wines.insert(0, "bottle", 101 + wines.index)
    held_out = [10, 83, 160]  # One of each cultivar.
    rows = wines.loc[held_out].drop(columns="cultivar") if new else wines.drop(held_out)
    path = _get_output_directory() / ("new wines.csv" if new else "wines.csv")
    text = rows.to_csv(sep=";", decimal=",", index=False, lineterminator="\n")
    path.write_text(f"Wine analyses\n\n{text}", encoding="utf-8")
    return path


def _draw_leaf(
    rng: np.random.Generator, length: float, aspect_ratio: float, lobe_count: int, lobe_depth: float
) -> Image.Image:
    """Draw a leaf with a random rotation, and random Fourier noise on its radius."""
    angles = np.linspace(0, 2 * np.pi, 240, endpoint=False)
    frequencies = np.arange(1, 16)  # Low ones bend the leaf, and high ones roughen its edge.
    phases = rng.uniform(0, 2 * np.pi, len(frequencies))
    noise = np.cos(np.outer(angles, frequencies) + phases) @ rng.normal(0, 0.04 / frequencies)
    profile = 1 + lobe_depth * np.cos(lobe_count * angles) + noise
    radii = rng.normal(length / 2, length / 40) * profile
    points = radii * (np.cos(angles) + 1j * aspect_ratio * np.sin(angles)) * 1j ** rng.uniform(0, 4)
    points = SUPERSAMPLING_FACTOR * (points + IMAGE_SIZE / 2 * (1 + 1j))
    image = Image.new("RGB", (SUPERSAMPLING_FACTOR * IMAGE_SIZE,) * 2, "linen")
    ImageDraw.Draw(image).polygon([(z.real, z.imag) for z in points], "darkseagreen")
    return image.reduce(SUPERSAMPLING_FACTOR)


def _get_output_directory() -> Path:
    return Path(_create_temporary_directory().name)


@cache  # The cache keeps the directory alive until exit.
def _create_temporary_directory() -> TemporaryDirectory:
    return TemporaryDirectory(prefix="qlcore-")
