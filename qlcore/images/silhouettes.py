"""Images that need no search: silhouettes, whose histogram has two modes, and flat drawings."""

from functools import reduce

import cv2
import numpy as np
from numpy import ndarray as Array
from PIL import Image

from qlcore.images.contours import find_border_chains
from qlcore.images.decoding import DecodedImage
from qlcore.images.labels import MAX_DARK_LABEL_VALUE, extract_label_mask
from qlcore.images.masks import (
    SQUARE_KERNEL,
    SUBSAMPLE_SIDE_PIXELS,
    close_mask,
    dilate_mask,
    get_border_pixels,
    is_background,
)
from qlcore.images.pages import MIN_FRAMED_PAGE_TO_IMAGE_AREA

# Pixels × channels. In a larger image a subsample is tested first.
SUBSAMPLING_SIZE_THRESHOLD = 1_000_000
# Of a subsample's pixels equal the one below; fewer do in a photograph.
MIN_FLAT_PIXEL_FRACTION = 0.4
MAX_EDGE_DENSITY = 1 / 4  # Of the pixels differ from the one below; more do in noise or a dither.
TRANSITIONS_PER_SPECK = 4  # Vertical transitions of a component two pixels wide.
JPEG_BLOCK_PIXELS = 8  # Pixels in each side of the blocks that JPEG compresses separately.
JPEG_ARTIFACT_WIDTH = 2 * JPEG_BLOCK_PIXELS  # Pixels over which JPEG spreads its errors.
# Intensity levels. JPEG turns weak noise into blocks of lower contrast.
MAX_JPEG_BLOCK_CONTRAST = 16
MAX_JPEG_RINGING_TO_CONTRAST = 1 / 16  # Ringing is JPEG's error beside an edge.
# Pixels with a larger error / transitions; a soft edge gives about 1.
MAX_RESIDUALS_PER_TRANSITION = 0.1
SOFT_EDGE_WIDTH = 3  # Pixels within which an anti-aliased edge reaches the background.
# Pixels. Closing by this radius restores a neck that anti-aliasing has dimmed,
NECK_CLOSING_RADIUS = 2
MIN_NECK_CONTRAST = 1 / 4  # if it has kept this fraction of the contrast.
MAX_COLOR_COUNT = 8  # With more colours some are blends along edges, and the search is better.
# Intensity levels added to a threshold, so that no pixel lies exactly on it.
THRESHOLD_TIE_OFFSET = 0.01


def segment_silhouette(decoded: DecodedImage) -> tuple[Array, Array | None] | None:
    """Return the mask of the objects on a uniform background, or None for a photograph.

    The mask comes with a level function that is 0 on its edges, or with None if they are hard.
    """
    image = decoded.image
    sample_count = image.width * image.height * len(image.getbands())
    if sample_count > SUBSAMPLING_SIZE_THRESHOLD and _is_photograph(image):
        return None
    mask, distance, contrast = _threshold_midrange(_compute_intensities(decoded))
    is_blank = contrast < MAX_JPEG_BLOCK_CONTRAST and _has_only_jpeg_blocks(mask)
    # A darker image may be a mask of small integers. In a JPEG its background would be 0.
    if is_blank and np.asarray(image).min() > (0 if decoded.is_lossy else MAX_DARK_LABEL_VALUE):
        return np.zeros_like(mask), None
    edge_count, area = int(np.count_nonzero(mask[1:] != mask[:-1])), np.count_nonzero(mask)
    if _is_noise(mask, edge_count):
        return None
    intermediate_count = np.count_nonzero(distance) - area
    # An ignored band of the value 255 dwarfs the contrast of labels, outside it or within it.
    may_have_labels = intermediate_count or area > MIN_FRAMED_PAGE_TO_IMAGE_AREA * mask.size
    if may_have_labels and (labels := extract_label_mask(decoded)) is not None:
        return labels > 0, None
    if not intermediate_count:
        return mask, None
    if intermediate_count <= JPEG_ARTIFACT_WIDTH * edge_count:  # They can all lie beside the edges.
        support = distance > distance.dtype.type(MAX_JPEG_RINGING_TO_CONTRAST * contrast)
        residual_count = np.count_nonzero(support) - area
        is_sparse = residual_count < MAX_RESIDUALS_PER_TRANSITION * edge_count
        if not residual_count or (is_sparse and _is_ringing(support & ~mask, distance, contrast)):
            return mask, None
        mask = _restore_necks(mask, distance, contrast)
        if _has_only_soft_edges(mask, support):
            return mask, distance - np.float32(contrast / 2 + THRESHOLD_TIE_OFFSET)
    return (_segment_drawing(np.asarray(image)), None) if image.getcolors(MAX_COLOR_COUNT) else None


def _is_photograph(image: Image.Image) -> bool:
    sample = np.asarray(
        image.resize((SUBSAMPLE_SIDE_PIXELS, SUBSAMPLE_SIDE_PIXELS), Image.Resampling.NEAREST)
    )
    return bool(np.mean(sample[1:] == sample[:-1]) < MIN_FLAT_PIXEL_FRACTION)


def _threshold_midrange(intensities: Array) -> tuple[Array, Array, float]:
    """Return the foreground mask, each pixel's distance from the background, and the contrast."""
    low, high = float(intensities.min()), float(intensities.max())
    contrast, scalar = high - low, intensities.dtype.type  # Comparing in one dtype is faster.
    is_bright = intensities > scalar(low + contrast / 2)
    if is_background(is_bright):
        return ~is_bright, scalar(high) - intensities, contrast
    return is_bright, intensities - scalar(low) if low else intensities, contrast


def _is_noise(mask: Array, edge_count: int) -> bool:
    """Return whether the mask has edges everywhere, or has many edges and only specks."""
    if edge_count <= 2 * sum(mask.shape):  # At most the perimeter of the image.
        return False
    is_dense = edge_count >= MAX_EDGE_DENSITY * mask.size
    return is_dense or edge_count <= TRANSITIONS_PER_SPECK * len(find_border_chains(mask))


def _has_only_jpeg_blocks(mask: Array) -> bool:
    """Return whether most edges follow JPEG's grid, or the components are smaller than a block."""
    edge_rows = np.nonzero(mask[1:] != mask[:-1])[0] + 1
    is_aligned = 2 * np.count_nonzero(edge_rows % JPEG_BLOCK_PIXELS) < len(edge_rows)
    return bool(
        is_aligned
        or np.count_nonzero(mask) < JPEG_ARTIFACT_WIDTH**2 * len(find_border_chains(mask))
    )


def _is_ringing(residual: Array, distance: Array, contrast: float) -> bool:
    """Return whether the pixels of ``residual`` are only faint specks, as JPEG leaves at edges."""
    is_faint = distance[residual].max() < MIN_NECK_CONTRAST * contrast
    return is_faint and max(map(len, find_border_chains(residual))) < JPEG_ARTIFACT_WIDTH


def _restore_necks(mask: Array, distance: Array, contrast: float) -> Array:
    """Add the dim pixels in narrow gaps of ``mask``, if that joins components or closes a loop."""
    closed = mask | (
        close_mask(mask, NECK_CLOSING_RADIUS) & (distance > MIN_NECK_CONTRAST * contrast)
    )
    counts = [
        len(find_border_chains(candidate, include_holes=True)) for candidate in (mask, closed)
    ]
    return mask if counts[0] == counts[1] else closed


def _has_only_soft_edges(mask: Array, support: Array) -> bool:
    """Return whether ``support`` only adds a margin to each component of ``mask``."""
    has_distant_pixels = (support & ~dilate_mask(mask, SOFT_EDGE_WIDTH)).any()
    return not has_distant_pixels and len(find_border_chains(support)) >= len(
        find_border_chains(mask)
    )


def _segment_drawing(pixels: Array) -> Array:
    """Return the mask of the pixels that differ from the most frequent colour on the border."""
    colors, counts = np.unique(get_border_pixels(pixels), axis=0, return_counts=True)
    distance = _compute_color_distance(pixels, colors[counts.argmax()])
    mask = distance > 0
    # The blend of a lighter and a darker part can equal the background. Such a seam is a narrow
    # gap whose two sides differ by more than any colour differs from the background.
    gradient = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, SQUARE_KERNEL)
    is_seam = _compute_color_distance(gradient, 0 * colors[0]) > distance.max()
    return mask | (close_mask(mask, 1) & is_seam)


def _compute_intensities(decoded: DecodedImage) -> Array:
    """Return each pixel's grey level, or its colour's distance from the top left pixel's."""
    image = decoded.image
    if image.mode != "RGB":
        return np.asarray(image)
    if not decoded.is_lossy:
        # Packing each colour into one integer makes the test for two colours fast.
        codes = np.frombuffer(image.tobytes("raw", "RGBX"), np.uint32).reshape(image.height, -1)
        differs = codes != codes[0, 0]
        if np.array_equal(differs, codes == codes.flat[differs.argmax()]):
            return differs.view(np.uint8) * np.uint8(255)
    pixels = np.asarray(image)
    return _compute_color_distance(pixels, pixels[0, 0])


def _compute_color_distance(pixels: Array, color: Array) -> Array:
    """Return the Chebyshev distance, which separates colours of equal brightness."""
    channels = zip(cv2.split(pixels), np.ravel(color).tolist(), strict=True)
    return reduce(cv2.max, [cv2.absdiff(channel, np.full(4, x, float)) for channel, x in channels])
