"""Select the best level line of each object in a downscaled image."""

import math

import cv2
import numpy as np
from numpy import ndarray as Array
from PIL import Image

from qlcore.images.contours import (
    MIN_COMPARABLE_AREA_RATIO,
    SEVERAL_OBJECTS_WARNING,
    Detection,
    ObjectSelectionMode,
    TracedObject,
    compute_area,
    get_values_along_chain,
)
from qlcore.images.level_sets import (
    DISTANCE_CHANNEL_INDEX,
    QUANTIZATION_NOISE,
    WEAK_EDGE_QUANTILE,
    Channel,
    LevelLine,
    compute_channels,
)
from qlcore.images.masks import get_inner_boundary, is_background
from qlcore.images.pages import create_eroded_page_mask
from qlcore.images.refinement import (
    BLUR_RADIUS_IN_SIGMAS,
    rasterize_line_interior,
    retrace_at_high_resolution,
)
from qlcore.images.silhouettes import JPEG_ARTIFACT_WIDTH

# Scales. Lengths and areas are in pixels of the downscaled image.
DOWNSCALED_SIDE_PIXELS = 512  # Downscaling to this size averages out noise and fine texture.
MIN_RESOLVED_AREA = 15**2  # A smaller object is searched for again at three times the resolution.
FALLBACK_SIGMAS = 2, 4  # Tried in turn if noise hides every object at sigma 1.

# Objects, as opposed to stains, shadows, holes and rulers.
MIN_GRADIENT_RATIO_TO_BEST = 1 / 16  # A weaker line is a stain.
MIN_EDGE_SHARPNESS = 0.75  # An object's edge is sharper than this, and a soft shadow's is not.
# An object cut by the border exceeds this; a table's edge does not.
MIN_LINE_FRACTION_OFF_BORDER = 0.6
MAX_TEXTURE_TO_NOISE = 3  # A line within this factor of the noise, and not of the best, is texture.
MIN_HOLLOW_SCORE_RATIO = 1 / 4  # Of the best score, for an object with the background's colour.
MAX_ARTIFACT_AREA = (2 * JPEG_ARTIFACT_WIDTH) ** 2  # In pixels of the original image.
MAX_ARTIFACT_GRADIENT = 4  # At sigma 1, that of a step of about 12 intensity levels.
MIN_RULER_ASPECT, MIN_RULER_BOX_FILL = 3, 0.88  # Length / width, and area / bounding rectangle.
RULER_PENALTY = 4  # Divides the salience of a ruler, which is rarely the subject.

# Alternative lines of one object.
MIN_RUNNER_UP_RATIO = 0.75  # A value within this ratio of the best one is comparable to it.
# Lines whose areas differ by less, beyond the blur, follow one edge.
SAME_EDGE_AREA_TOLERANCE = 1 / 20
# Limits the factor by which sharpness raises an alternative's score.
MAX_SHARPNESS_SCORE_FACTOR = 1.5
# Length of a line that includes a low-contrast part / length without it.
MAX_EXTENDED_LINE_LENGTH_RATIO = 2
# Low quantile / upper quartile of a line's sharpness, for no warning.
MIN_SHARPNESS_UNIFORMITY = 0.6


def search_level_lines(
    image: Image.Image, page: Array | None, mode: ObjectSelectionMode
) -> Detection:
    """Trace the most salient object, or all objects, in ``image`` or in the polygon ``page``."""
    coarse_factor = math.ceil(max(image.size) / DOWNSCALED_SIDE_PIXELS)
    fine_factor = math.ceil(coarse_factor / 3)
    scales = [(factor, 1) for factor in sorted({coarse_factor, fine_factor}, reverse=True)]
    for factor, sigma in scales + [(coarse_factor, sigma) for sigma in FALLBACK_SIGMAS]:
        pixels = np.asarray(image.reduce(factor))
        region = create_eroded_page_mask(page, factor, pixels.shape, BLUR_RADIUS_IN_SIGMAS * sigma)
        if cv2.meanStdDev(pixels, mask=region.view(np.uint8))[1].max() < QUANTIZATION_NOISE:
            break
        candidates = _find_ranked_object_lines(compute_channels(pixels, region, sigma))
        if not candidates or _is_compression_artifact(candidates[0][0], factor):
            continue
        selected = candidates[:1] if mode == "largest" else candidates
        is_unresolved = any(compute_area(line.chain) <= MIN_RESOLVED_AREA for line, _ in selected)
        if is_unresolved and factor > fine_factor and sigma == 1:
            continue
        objects = [
            TracedObject(contours, warnings)
            for line, warnings in selected
            if (
                contours := retrace_at_high_resolution(
                    line, image, factor, include_holes=mode != "largest"
                )
            )
        ]
        # Salience grows as the square root of the area, so its squares add like areas.
        best, *others = (_compute_salience(line) ** 2 for line, _ in candidates)
        is_ambiguous = mode == "largest" and sum(others) > MIN_COMPARABLE_AREA_RATIO * best
        return Detection(objects, [SEVERAL_OBJECTS_WARNING] if is_ambiguous else [])
    return Detection()


def _find_ranked_object_lines(channels: list[Channel]) -> list[tuple[LevelLine, list[str]]]:
    """Return the line and the warnings of each object, in descending order of salience."""
    lines = sorted(
        (x for channel in channels for x in channel.find_level_lines()), key=lambda x: -x.score
    )
    if not lines:
        return []
    best = lines[0]
    if _encloses_background(best):  # The objects are on the other side of its level.
        lines = best.channel.find_lines_at_level(best.level, -best.sign)
        lines.sort(key=lambda line: -compute_area(line.chain))
    lines = [line for line in lines if line.gradient > MIN_GRADIENT_RATIO_TO_BEST * best.gradient]
    groups = _group_overlapping_lines(lines, best, channels[DISTANCE_CHANNEL_INDEX].values)
    return sorted(
        map(_select_best_level_line, groups), key=lambda pair: -_compute_salience(pair[0])
    )


def _is_compression_artifact(line: LevelLine, factor: int) -> bool:
    """Return whether ``line`` is as small and faint as the blocks that JPEG makes of noise.

    The other blocks are flat, so the noise that is estimated from them does not explain it.
    """
    is_small = compute_area(line.chain) * factor**2 < MAX_ARTIFACT_AREA
    return is_small and line.gradient * line.channel.sigma < MAX_ARTIFACT_GRADIENT


def _encloses_background(line: LevelLine) -> bool:
    if line.interior_fraction == 1:  # The background reaches the border.
        return False
    return is_background((line.sign * (line.channel.values - line.level) > 0) & line.channel.region)


def _group_overlapping_lines(
    lines: list[LevelLine], best: LevelLine, distance: Array
) -> list[list[LevelLine]]:
    """Group the lines greedily by object; a line that overlaps two objects is dropped."""
    groups: list[list[LevelLine]] = []
    labels = np.zeros(distance.shape, np.int32)  # The 1-based group index of each pixel.
    for line in lines:
        window, mask = rasterize_line_interior(line)
        # Inside a hole or a cell of graph paper, the distance from the background falls again.
        inner_distance = distance[window][get_inner_boundary(mask, BLUR_RADIUS_IN_SIGMAS)].mean()
        is_filled = inner_distance > get_values_along_chain(distance, line.chain).mean()
        overlapped = labels[window][mask]
        if label := overlapped.max():
            if is_filled and overlapped[overlapped > 0].min() == label:
                groups[label - 1].append(line)
        elif not groups or _is_additional_object(line, best, is_filled):
            groups.append([line])
            labels[window][mask] = len(groups)
    return groups


def _is_additional_object(line: LevelLine, best: LevelLine, is_filled: bool) -> bool:
    """Return whether a line is not a table's edge, a shadow, texture or plain background."""
    min_gradient = min(
        MAX_TEXTURE_TO_NOISE * line.channel.min_gradient, best.gradient / MAX_TEXTURE_TO_NOISE
    )
    min_sharpness = MIN_RUNNER_UP_RATIO * min(best.compute_sharpness(), MIN_EDGE_SHARPNESS)
    return (
        line.gradient > min_gradient
        and line.interior_fraction > MIN_LINE_FRACTION_OFF_BORDER
        and line.compute_sharpness() > min_sharpness
        and (is_filled or line.score > MIN_HOLLOW_SCORE_RATIO * best.score)
    )


def _select_best_level_line(group: list[LevelLine]) -> tuple[LevelLine, list[str]]:
    """Return an object's best line, extended by any low-contrast part, and its warnings."""
    line, has_alternative = group[0], False
    for other in group[1:]:
        area, blurred_area = compute_area(line.chain), line.channel.sigma * len(line.chain)
        if abs(compute_area(other.chain) - area) < SAME_EDGE_AREA_TOLERANCE * area + blurred_area:
            continue
        if _adds_low_contrast_part(other, line):
            line = other
            continue
        gain = min(other.compute_sharpness() / line.compute_sharpness(), MAX_SHARPNESS_SCORE_FACTOR)
        has_alternative |= gain * other.score > MIN_RUNNER_UP_RATIO * line.score
    is_weak = line.compute_sharpness() < MIN_SHARPNESS_UNIFORMITY * line.compute_sharpness(0.75)
    conditions = {
        "another contour of the object scores nearly as high": has_alternative,
        "the contour includes a low-contrast part, which may be a shadow": line is not group[0],
        "part of the edge is weak": is_weak,
    }
    return line, [warning for warning, applies in conditions.items() if applies]


def _adds_low_contrast_part(other: LevelLine, line: LevelLine) -> bool:
    """Return whether ``other`` is larger than ``line`` and, unlike a soft shadow, sharp."""
    min_gradient = max(MIN_GRADIENT_RATIO_TO_BEST * line.gradient, other.channel.min_gradient)
    return bool(
        other.interior_fraction == 1
        and len(other.chain) < MAX_EXTENDED_LINE_LENGTH_RATIO * len(line.chain)
        and compute_area(other.chain) > compute_area(line.chain)
        and _compute_salience(other) > MIN_RUNNER_UP_RATIO * _compute_salience(line)
        and np.quantile(
            get_values_along_chain(other.channel.gradient, other.chain), WEAK_EDGE_QUANTILE
        )
        > min_gradient
        and other.compute_sharpness() > MIN_EDGE_SHARPNESS
    )


def _compute_salience(line: LevelLine) -> float:
    """Return the score for ranking objects, in which contrast has less weight."""
    width, length = sorted(cv2.minAreaRect(line.chain)[1])
    hull_area = compute_area(cv2.convexHull(line.chain))
    is_ruler = length > MIN_RULER_ASPECT * width and hull_area > MIN_RULER_BOX_FILL * width * length
    return line.score / line.gradient**0.5 / (RULER_PENALTY if is_ruler else 1)
