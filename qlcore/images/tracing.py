"""The public tracing functions, and the choice of a segmentation method for each image."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from qlcore.allocator import prime_allocator
from qlcore.images.contours import (
    Detection,
    ObjectSelectionMode,
    TracedObject,
    compute_area,
    is_on_border,
    trace_mask,
    upscale_points,
)
from qlcore.images.debris import (
    estimate_dust_area_limit,
    get_min_object_area,
    remove_border_slivers,
)
from qlcore.images.decoding import DecodedImage, ImageLike, decode_image
from qlcore.images.labels import extract_label_mask, trace_label_mask
from qlcore.images.masks import fill_polygon, get_inner_boundary, is_background
from qlcore.images.pages import (
    AMBIGUOUS_PAGE_WARNING,
    MIN_FRAMED_PAGE_TO_IMAGE_AREA,
    detect_objects_if_page,
    find_page_contour,
)
from qlcore.images.scans import segment_scan
from qlcore.images.search import search_level_lines
from qlcore.images.silhouettes import THRESHOLD_TIE_OFFSET, segment_silhouette
from qlcore.images.splitting import split_touching_objects

MAX_WORKING_PIXEL_COUNT = 16_000_000  # A larger image is downscaled, to bound the memory.
# Intensity levels added, so that a pixel on the threshold is below it.
USER_THRESHOLD_TIE_OFFSET = 1e-4
MIN_DETAIL_TO_OBJECT_EXTENT = 1 / 40  # The dot of an i is larger, and a pinhole smaller.
MAX_CONTOUR_FRACTION_ON_BORDER = 0.05  # A tight crop puts less on the image border.

prime_allocator()  # On import, so that it also runs in each worker.


@dataclass(frozen=True, eq=False)
class Tracing:
    """The result of ``trace_image``.

    Attributes
    ----------
    objects : list of TracedObject
        At least one; the largest comes first.
    warnings : list of str
        Reasons to inspect the image, in addition to each object's own warnings.
    size : (int, int)
        The width and height of the upright image.
    dpi : (float, float) or None
        The horizontal and vertical resolution, if the file states it.
    """

    objects: list[TracedObject]
    warnings: list[str]
    size: tuple[int, int]
    dpi: tuple[float, float] | None


def outline(image: ImageLike, threshold: float | None = None) -> np.ndarray:
    """Return the outer contour of the main object in an image.

    Of the closed curves that any threshold gives, this is the one along the sharpest edge, with a
    preference for large ones. Holes, specks, a frame and a page under the object are ignored. A
    pen drawing must be closed, or the contour runs around the stroke. ``read_shapes`` also
    reports which contours need inspection.

    Parameters
    ----------
    image : path, binary file, Pillow image or array
        Any format that Pillow reads, or a TIFF of up to 64 bits; of several pages, the first. An
        array has shape (height, width) or (height, width, channels), where the last of two or
        four channels is alpha. In a boolean array True is the object. Transparent, masked, NaN
        and no-data pixels are background.
    threshold : float, optional
        A fixed grey level, as a fraction of the dtype's range: 0.2 is 51 for uint8, and 0.2 for
        floats. The object is then the largest component on the side that is not the background.

    Returns
    -------
    ndarray of shape (n, 2)
        Points (column, row), clockwise on the screen; the first is not repeated at the end.
        Each lies between an object pixel and its neighbour, as in marching squares: halfway at a
        hard edge, and linearly interpolated at a soft one.

    Raises
    ------
    ValueError
        If the image has no object, or more than 150 million pixels.
    OSError
        If the file cannot be decoded.

    Examples
    --------
    >>> import qlcore as ql
    >>> ql.outline([[9, 9, 9, 9], [9, 0, 0, 9], [9, 9, 9, 9]]).tolist()
    [[0.5, 1.0], [1.0, 0.5], [2.0, 0.5], [2.5, 1.0], [2.0, 1.5], [1.0, 1.5]]
    """
    return _detect_single_object(decode_image(image), "largest", threshold).objects[0].contours[0]


def boundaries(image: ImageLike, threshold: float | None = None) -> list[np.ndarray]:
    """Return every contour of a figure, such as a letter, in descending order of area.

    Components run clockwise and holes anticlockwise. The parameters are those of ``outline``.
    """
    return _detect_single_object(decode_image(image), "whole", threshold).objects[0].contours


def outlines(
    image: ImageLike,
    min_area: float | None = None,
    threshold: float | None = None,
    split_touching: bool = True,
    is_label_image: bool | None = None,
) -> list[np.ndarray]:
    """Return the outer contour of every object in an image, in descending order of area.

    Dust, and slivers at the image border, are omitted, except from a boolean mask or a label
    image. Anything in a hole of an object is part of that object.

    Parameters
    ----------
    image, threshold
        As in ``outline``.
    min_area : float, optional
        Objects of fewer pixels are omitted. By default the limit is 0 for a boolean mask or a
        label image. Otherwise it grows with the image and its objects.
    split_touching : bool
        Whether to split a cluster of touching convex objects, such as seeds. A component is split
        only if its parts match isolated objects in the image, or if they are ellipses.
    is_label_image : bool, optional
        Whether each value marks its own object, on a background of the lowest value. A thin band
        of the value 255 is background too. By default this is inferred.

    Returns
    -------
    list of ndarrays of shape (n, 2)
        As in ``outline``. The list is empty if the image has no object.

    Examples
    --------
    >>> import qlcore as ql
    >>> contours = ql.outlines([[True, False, True, True]])
    >>> [points.mean(axis=0).tolist() for points in contours]
    [[2.5, 0.0], [0.0, 0.0]]
    """
    detection = _detect_all_objects(
        decode_image(image), threshold, min_area, split_touching, is_label_image
    )
    return [item.contours[0] for item in detection.objects]


def trace_image(
    image: ImageLike, mode: ObjectSelectionMode = "largest", threshold: float | None = None
) -> Tracing:
    """Trace an image, and return the contours with their warnings and the image's metadata.

    Parameters
    ----------
    image, threshold
        As in ``outline``, which also lists the exceptions.
    mode : {"largest", "whole", "all"}
        One object with its ``outline``, one with its ``boundaries``, or one for each of the
        ``outlines``.

    Returns
    -------
    Tracing
    """
    if mode not in ("largest", "whole", "all"):
        raise ValueError(f'mode must be "largest", "whole" or "all"; got {mode!r}.')
    decoded = decode_image(image)
    detection = (
        _detect_all_objects(decoded, threshold)
        if mode == "all"
        else _detect_single_object(decoded, mode, threshold)
    )
    if not detection.objects:
        raise ValueError(_describe_failure(decoded, threshold))
    objects, size = [], decoded.image.size
    for item in detection.objects:
        is_cut = np.count_nonzero(
            is_on_border(item.contours[0], size)
        ) > MAX_CONTOUR_FRACTION_ON_BORDER * len(item.contours[0])
        warnings = ["the image border cuts the object"] if is_cut else []
        objects.append(TracedObject(item.contours, item.warnings + warnings))
    return Tracing(objects, detection.warnings + _get_file_warnings(decoded), size, decoded.dpi)


def check_threshold(threshold: float | None) -> None:
    """Raise ValueError unless ``threshold`` is None or in [0, 1)."""
    if threshold is not None and not 0 <= threshold < 1:
        raise ValueError(f"threshold must be a fraction of the range, in [0, 1); got {threshold}.")


def _detect_single_object(
    decoded: DecodedImage, mode: ObjectSelectionMode, threshold: float | None
) -> Detection:
    """Return exactly one object, in mode "largest" or "whole", or raise ValueError."""
    detection = _segment_by_simplest_method(decoded, mode, threshold)
    min_area = 0 if decoded.image.mode == "1" else get_min_object_area(decoded.image.size)
    if not detection.objects or compute_area(detection.objects[0].contours[0]) < min_area:
        raise ValueError(_describe_failure(decoded, threshold))
    if mode == "largest":
        return detection
    contours = [contour for item in detection.objects for contour in item.contours]
    largest, *others = sorted(contours, key=compute_area, reverse=True)
    min_area = (MIN_DETAIL_TO_OBJECT_EXTENT * np.ptp(largest, axis=0).max()) ** 2
    contours = [largest] + [contour for contour in others if compute_area(contour) >= min_area]
    return Detection([TracedObject(contours, detection.objects[0].warnings)], detection.warnings)


def _detect_all_objects(
    decoded: DecodedImage,
    threshold: float | None,
    min_area: float | None = None,
    split_touching: bool = True,
    is_label_image: bool | None = None,
) -> Detection:
    """Return the objects of ``outlines``, in descending order of area."""
    if is_label_image and threshold is not None:
        raise ValueError(f"threshold={threshold} cannot be combined with is_label_image=True.")
    if threshold is None and (labels := extract_label_mask(decoded, is_label_image)) is not None:
        objects, warnings = trace_label_mask(labels), []
    else:
        detection = _segment_by_simplest_method(decoded, "all", threshold)
        objects, warnings, size = detection.objects, detection.warnings, decoded.image.size
        is_mask = decoded.image.mode == "1"
        if min_area is None and not is_mask:
            min_area = estimate_dust_area_limit(objects, size)
        objects = _filter_and_sort_by_area(objects, min_area)
        objects = split_touching_objects(objects) if split_touching else objects
        objects = objects if is_mask else remove_border_slivers(objects, size)
    return Detection(_filter_and_sort_by_area(objects, min_area), warnings)


def _filter_and_sort_by_area(
    objects: list[TracedObject], min_area: float | None
) -> list[TracedObject]:
    """Return the objects of at least ``min_area`` pixels, in descending order of area."""
    pairs = sorted(((compute_area(x.contours[0]), x) for x in objects), key=lambda pair: -pair[0])
    return [item for area, item in pairs if area >= (min_area or 0)]


def _segment_by_simplest_method(
    decoded: DecodedImage, mode: ObjectSelectionMode, threshold: float | None
) -> Detection:
    """Segment the image by the simplest method that applies to it."""
    check_threshold(threshold)
    image = decoded.image
    if image.mode == "1":
        return trace_mask(np.asarray(image) > 0, None, mode)
    if image.mode == "RGBA":
        return _detect_with_alpha(decoded, mode, threshold)
    if (factor := math.ceil(math.sqrt(image.width * image.height / MAX_WORKING_PIXEL_COUNT))) > 1:
        reduced = image.reduce(factor)
        detection = _segment_by_simplest_method(
            decoded._replace(image=reduced, source=reduced), mode, threshold
        )
        for item in detection.objects:
            item.contours[:] = [upscale_points(contour, factor) for contour in item.contours]
        return detection
    if threshold is not None:
        low, high = decoded.value_range
        level = 255 * (threshold * decoded.dtype_max - low) / (high - low or 1)
        level_function = np.asarray(image.convert("F")) - np.float32(
            level + USER_THRESHOLD_TIE_OFFSET
        )
        level_function *= -1 if is_background(level_function > 0) else 1
        return trace_mask(level_function > 0, level_function, mode)
    detect_within = partial(_segment_photograph, image, mode)
    silhouette = segment_silhouette(decoded)
    detection = trace_mask(*silhouette, mode) if silhouette else detect_within(None)
    return detect_objects_if_page(image, detection, detect_within, mode)


def _segment_photograph(
    image: Image.Image, mode: ObjectSelectionMode, page: np.ndarray | None
) -> Detection:
    if mode == "all" and (detection := segment_scan(image, page)).objects:
        return detection
    return search_level_lines(image, page, mode)


def _detect_with_alpha(
    decoded: DecodedImage, mode: ObjectSelectionMode, threshold: float | None
) -> Detection:
    """Return the opaque components, unless they form a page with objects on it."""
    image = decoded.image
    alpha = np.asarray(image.getchannel("A"))
    level = np.float32(alpha.max() / 2 + THRESHOLD_TIE_OFFSET)
    is_opaque = alpha > level
    cutout = trace_mask(is_opaque, alpha - level, mode)
    page = find_page_contour(cutout, image.size)
    if is_opaque.mean() < MIN_FRAMED_PAGE_TO_IMAGE_AREA and page is None:
        return cutout
    # The transparent pixels get the background's colour, which is sampled along the outer contour.
    pixels = np.array(image.convert("RGB"))
    margin = get_inner_boundary(fill_polygon(cutout.objects[0].contours[0], alpha.shape), 3)
    pixels[~is_opaque] = np.median(pixels[margin & is_opaque], axis=0)
    filled = Image.fromarray(pixels)
    content = _segment_by_simplest_method(
        decoded._replace(image=filled, source=filled), mode, threshold
    )
    if not content.objects and not is_opaque.all():
        return cutout
    if page is None or is_on_border(page, image.size).any():
        return content
    return Detection(content.objects, [*content.warnings, AMBIGUOUS_PAGE_WARNING.format("content")])


def _get_file_warnings(decoded: DecodedImage) -> list[str]:
    count = decoded.page_count
    return [f"only the first of the file's {count} pages was read"] if count > 1 else []


def _describe_failure(decoded: DecodedImage, threshold: float | None) -> str:
    if threshold is None:
        cause = "No object was found: the image is blank, or has only specks, noise or texture"
    else:
        cause = f"No object was found at threshold={threshold}"
    return "; ".join([cause, *_get_file_warnings(decoded)]) + "."
