"""From image files to outlines, beside the usual pipelines of scikit-image and OpenCV."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from skimage import color, filters, io, measure

import qlcore as ql
from benchmarks import generated_scans, public
from benchmarks.harness import Benchmark
from benchmarks.watershed import trace_by_watershed

WORK = "image files to outlines"


def trace_by_scikit_image(path: Path) -> np.ndarray:
    image = io.imread(path)
    gray = color.rgb2gray(image[..., :3]) if image.ndim == 3 else image
    contours = measure.find_contours(gray > filters.threshold_otsu(gray), 0.5)
    return max(contours, key=len, default=np.zeros((1, 2)))[:, ::-1]


def trace_by_opencv(path: Path) -> np.ndarray:
    gray = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    assert gray is not None
    mask = cv2.threshold(gray, 0, 255, cv2.THRESH_BINARY + cv2.THRESH_OTSU)[1]
    mask = 255 - mask if mask[0, 0] else mask
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    return max(contours, key=cv2.contourArea, default=np.zeros((1, 1, 2)))[:, 0]


def have_same_boxes(candidate: list[np.ndarray], baseline: list[np.ndarray]) -> bool:
    """Return whether 80 % of the bounding boxes agree; the baselines fail on cropped objects."""
    errors = [
        np.abs([a.min(axis=0) - b.min(axis=0), a.max(axis=0) - b.max(axis=0)]).max()
        for a, b in zip(candidate, baseline, strict=True)
    ]
    return bool(np.mean(np.array(errors) <= 3) >= 0.8)


def trace_files(trace: Callable[[Path], np.ndarray], paths: list[Path]) -> list[np.ndarray]:
    return [trace(path) for path in paths]


def decode_files(paths: list[Path]) -> None:
    for path in paths:
        with Image.open(path) as image:
            image.load()


def write_images(
    directory: Path, size: int, count: int, noise: float, dimming: float
) -> list[Path]:
    """Write dark shapes on light paper: anti-aliased PNGs, or noisy, unevenly lit JPEGs."""
    rng, paths = np.random.default_rng(0), []
    for i in range(count):
        name, angle = ql.datasets.GEOMETRIC_CLASSES[i % 9], rng.uniform(0, 360)
        colors = {"fill": (60, 40, 90), "background": (230, 225, 210)}
        large = ql.datasets.shape_image(name, 0.7 * size, angle, None, **colors, size=2 * size)
        pixels = (
            np.asarray(Image.fromarray(large).reduce(2))
            * np.linspace(1, 1 - dimming, size)[:, None]
        )
        pixels = (pixels + rng.normal(0, noise, pixels.shape)).clip(0, 255).astype(np.uint8)
        paths.append(directory / f"{size}_{dimming}_{i}.{'jpg' if noise else 'png'}")
        Image.fromarray(pixels).save(paths[-1], quality=90)
    return paths


def generate_scan_benchmarks(data: Path, directory: Path) -> Iterator[Benchmark]:
    for path in sorted((data / "scans").glob("*.jpg")):
        candidate, baseline = partial(ql.outlines, path), partial(trace_by_watershed, path)
        yield Benchmark(
            "scans to outlines", path.name, candidate, "scikit-image, watershed", baseline, target=1
        )
    few, many = directory / "200.png", directory / "2000.png"
    for path, cell_count in (few, 100), (many, 1000):  # A cell holds two objects on average.
        generated_scans.generate_scan("touching grains", cell_count=cell_count)[0].save(
            path, compress_level=1
        )
    yield Benchmark(
        "scans to outlines, scaling",
        "one scan of 2,000 grains",
        partial(ql.outlines, many),
        "ten times a scan of 200",
        partial(ql.outlines, few),
        lambda candidate, baseline: abs(len(candidate) / len(baseline) - 10) < 0.5,
        target=0.8,
        peer_share=0.1,
    )


def generate_benchmarks(data: Path) -> Iterator[Benchmark]:
    geometric = public.list_images(data, "geometric_shapes")
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        silhouettes = {
            "one geometric shape": geometric[:1],
            "300 geometric shapes": geometric[::300],
            "3,000 geometric shapes": geometric[7::30],
            "140 MPEG-7 silhouettes": public.list_images(data, "mpeg7")[::10],
            "99 leaves": public.list_images(data, "leaves")[::10],
        }
        photographs = {
            "18 anti-aliased PNGs, 512 pixels square": write_images(directory, 512, 18, 0, 0),
            "9 noisy JPEGs, 640 pixels square": write_images(directory, 640, 9, 6, 0),
            "9 unevenly lit JPEGs, 640 pixels square": write_images(directory, 640, 9, 6, 0.3),
            "2 unevenly lit JPEGs, 2,000 pixels square": write_images(directory, 2000, 2, 6, 0.3),
        }
        for size, paths in (silhouettes | photographs).items():
            candidate = partial(trace_files, ql.outline, paths)
            for peer, baseline, goal in (
                ("scikit-image", trace_by_scikit_image, 3),
                ("OpenCV", trace_by_opencv, 0.6),
            ):
                target = goal if size in silhouettes else None
                yield Benchmark(
                    WORK,
                    size,
                    candidate,
                    peer,
                    partial(trace_files, baseline, paths),
                    have_same_boxes,
                    target,
                )

        yield from generate_scan_benchmarks(data, directory)

        photos = sorted((data / "photos" / "parts").iterdir())
        yield Benchmark(
            "photographs to outlines",
            "11 phone photographs of 12 megapixels",
            partial(trace_files, ql.outline, photos),
            "Pillow, decoding alone",
            partial(decode_files, photos),
            target=0.25,
        )

        (directory / "many").mkdir()
        for path in geometric[::15]:
            shutil.copy(path, directory / "many")
        yield Benchmark(
            "read_shapes with n_jobs=2",
            "6,000 geometric shapes, workers already started",
            lambda: ql.read_shapes(directory / "many", n_jobs=2).outlines,
            "one core",
            lambda: ql.read_shapes(directory / "many").outlines,
            lambda candidate, baseline: all(map(np.array_equal, candidate, baseline)),
            target=1.6,
            clock=time.perf_counter,
        )
    yield Benchmark(
        "datasets.geometric_shapes", "900 shapes", lambda: ql.datasets.geometric_shapes(100)
    )
