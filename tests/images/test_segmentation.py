"""With default options, ordinary images of an object on a plain background give that object."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.spatial import KDTree

import qlcore as ql
from qlcore.images import trace_image

HEIGHT, WIDTH = 180, 240
Y, X = np.mgrid[:HEIGHT, :WIDTH]
CORNERS = np.array([(50, 40), (130, 60), (190, 30), (170, 140), (110, 110), (60, 150)])


def rasterize_drawing(draw_shape, oversample=1):
    """Return the coverage, from 0 to 1, that ``draw(canvas, scale)`` produces."""
    image = Image.new("L", (WIDTH * oversample, HEIGHT * oversample))
    draw_shape(ImageDraw.Draw(image), oversample)
    return np.asarray(image.reduce(oversample)) / 255


def draw_stroke(width, oversample=1):
    def draw_shape(canvas, scale):
        points = ((np.vstack([CORNERS, CORNERS[:2]]) + 0.4) * scale).astype(int)
        canvas.line(points.ravel().tolist(), 255, round(width * scale), joint="curve")

    return rasterize_drawing(draw_shape, oversample)


SHAPE = rasterize_drawing(lambda canvas, _: canvas.polygon(CORNERS.ravel().tolist(), 255)) > 0
DISC = np.hypot(X - 120, Y - 90) < 60
RAMP = 1 - 0.55 * X / WIDTH - 0.1 * Y / HEIGHT
VIGNETTE = np.cos(np.hypot(X - 100, Y - 80) / 260) ** 4
SHADOW = 1 - 0.3 * ndimage.gaussian_filter(1.0 * (X + Y > 300), 12)


def render_image(coverage, foreground=0, background=255, light=1.0, noise=0):
    coverage = np.atleast_3d(coverage).astype(float)
    pixels = (coverage * foreground + (1 - coverage) * background) * np.atleast_3d(light)
    pixels += np.random.default_rng(0).normal(0, noise, pixels.shape)
    return pixels.round().clip(0, 255).astype(np.uint8).squeeze()


def compress_jpeg(pixels, quality):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def blur_mask(mask, sigma):
    return ndimage.gaussian_filter(mask.astype(float), sigma)


def make_specks(fraction):
    return np.random.default_rng(1).random(SHAPE.shape) < fraction


def compute_error(image, mask):
    """Return the Hausdorff distance, in pixels, between the image's outline and the mask's."""
    a, b = ql.outline(image), ql.outline(mask)
    return max(KDTree(a).query(b)[0].max(), KDTree(b).query(a)[0].max())


def rotate_pixels(pixels, degrees):
    """Rotate as Pillow does by default, with black corners."""
    return np.asarray(Image.fromarray(pixels).rotate(degrees))


def add_scale_bar(pixels, intensity):
    return np.where((abs(X - 180) < 40) & (abs(Y - 168) < 4), np.uint8(intensity), pixels)


PAGE = rotate_pixels(render_image((abs(X - 120) < 100) & (abs(Y - 92) < 80), 1, 0), 3) > 0
GRID = (X % 14 == 0) | (Y % 14 == 0)
RED, GREEN, CREAM = (200, 60, 60), (60, 131, 60), (235, 225, 200)
HALVES = np.atleast_3d(X < 110)
IMAGES = {  # name: (image, tolerance in pixels)
    "dark on light": (render_image(SHAPE), 0),
    "light on dark": (render_image(SHAPE, 255, 0), 0),
    "equal brightness": (render_image(SHAPE, RED, GREEN), 0),
    "equal channel sums": (render_image(SHAPE, (10, 20, 30), (30, 20, 10)), 0),
    "one level apart": (render_image(SHAPE, (90, 90, 91), (90, 90, 90)), 0),
    "anti-aliased": (render_image(blur_mask(SHAPE, 0.7)), 1.5),
    "out of focus": (render_image(blur_mask(SHAPE, 3)), 6),
    "far out of focus": (render_image(blur_mask(SHAPE, 6)), 15),
    "hollow": (render_image(SHAPE & (np.hypot(X - 110, Y - 85) > 18)), 0),
    "black and yellow": (render_image(SHAPE, np.where(HALVES, 0, (255, 240, 0))), 0),
    "black and pale grey": (render_image(SHAPE, np.where(HALVES, 0, 215)), 0),
    "black and pale grey, JPEG": (
        compress_jpeg(render_image(SHAPE, np.where(HALVES, 0, 200)), 85),
        2,
    ),
    "a small pale part": (render_image(SHAPE, np.atleast_3d(np.where(X < 165, 0, 190))), 0),
    "lighter and darker parts": (render_image(SHAPE, np.where(HALVES, 0, 200), 140), 1),
    "parts that blend to grey": (
        render_image(SHAPE, np.atleast_3d(X - 110).clip(-1, 1) * 99 + 128, 128),
        1,
    ),
    "shaded": (render_image(SHAPE, np.atleast_3d(X - 50) * 1.6), 0),
    "textured": (
        render_image(SHAPE, np.random.default_rng(0).integers(170, size=(*X.shape, 3))),
        1,
    ),
    "outlined and filled": (np.minimum(render_image(draw_stroke(2)), render_image(SHAPE, 220)), 2),
    "soft drop shadow": (
        render_image(SHAPE, light=1 - 0.25 * blur_mask(np.roll(SHAPE, 5, 1), 5)),
        1,
    ),
    "pasted on near-white": (render_image(SHAPE, light=1 - 0.03 * (abs(X - 120) < 100)), 0),
    "thick pen": (render_image(draw_stroke(4)), 4),
    "one-pixel pen": (render_image(draw_stroke(1)), 1),
    "anti-aliased hairline": (render_image(draw_stroke(0.75, 4)), 2),
    "pencil of varying pressure": (
        render_image(draw_stroke(2) * (0.7 + 0.3 * np.sin(X / 9)), noise=3),
        3,
    ),
    "pen, JPEG": (compress_jpeg(render_image(draw_stroke(1.5, 4), (20, 30, 140)), 60), 3),
    "pen, noise": (render_image(draw_stroke(2), 40, 215, noise=25), 4),
    "ramp of light": (render_image(SHAPE, 40, CREAM, RAMP, 3), 1),
    "ramp of light, pale shape": (render_image(SHAPE, 170, CREAM, RAMP, 2), 1),
    "ramp of light, pen": (
        compress_jpeg(render_image(draw_stroke(2, 4), 40, CREAM, RAMP, 3), 85),
        3,
    ),
    "vignette": (render_image(SHAPE, 60, CREAM, VIGNETTE, 3), 1),
    "vignette, pen": (render_image(draw_stroke(2, 4), 60, CREAM, VIGNETTE, 3), 3),
    "shadow on the paper": (render_image(SHAPE, 30, CREAM, SHADOW, 2), 1),
    "shadow on the paper, pen": (render_image(draw_stroke(2, 4), 30, CREAM, SHADOW, 2), 3),
    "noise": (render_image(SHAPE, 50, 200, noise=15), 1.5),
    "clipped noise": (render_image(SHAPE, noise=50), 3),
    "noise as strong as the contrast": (render_image(SHAPE, 100, 150, noise=50), 8),
    "colour noise": (render_image(SHAPE, RED, GREEN, noise=35), 3),
    "low contrast, noise": (render_image(SHAPE, 122, 130, noise=2), 3),
    "low contrast, anti-aliased": (render_image(blur_mask(SHAPE, 0.7), 124, 130), 2),
    "low contrast, black specks": (render_image(SHAPE, 238, 250, ~make_specks(0.001)), 1.5),
    "salt and pepper": (render_image(SHAPE ^ make_specks(0.03)), 4),
    "dense salt and pepper": (render_image(SHAPE ^ make_specks(0.15)), 6),
    "JPEG ringing": (compress_jpeg(render_image(SHAPE), 10), 2),
    "JPEG, equal brightness": (compress_jpeg(render_image(SHAPE, RED, GREEN), 50), 4),
    "dithered": (
        np.asarray(Image.fromarray(render_image(SHAPE, 40, 215)).convert("1").convert("L")),
        4,
    ),
    "a smaller second shape": (render_image(SHAPE | (np.hypot(X - 215, Y - 150) < 15)), 0),
    "a grid of labels": (SHAPE * np.where(X < 110, 1, 3).astype(np.uint8), 0),
    "frame": (render_image(SHAPE | np.pad(np.zeros((174, 234), bool), 3, constant_values=True)), 0),
    "frame, pen": (render_image(np.pad(draw_stroke(1)[1:-1, 1:-1], 1, constant_values=1)), 1),
    "frame, noise": (
        render_image(np.pad(SHAPE[4:-4, 4:-4], 4, constant_values=1), 30, 220, noise=8),
        1,
    ),
    "frame, pale shape": (np.pad(render_image(SHAPE, 190)[2:-2, 2:-2], 2), 0),
    "frame, very pale shape": (np.pad(render_image(SHAPE, 250)[2:-2, 2:-2], 2), 0),
    "page with a transparent margin": (np.dstack([render_image(SHAPE), render_image(X < 15)]), 0),
    "frame on two sides": (render_image(SHAPE | (X < 4) | (Y < 3)), 0),
    "frame on three sides": (render_image(SHAPE | (X < 4) | (Y < 3) | (X > 237)), 0),
    "letterboxed": (render_image(SHAPE | (abs(Y - 90) > 70), 20, 240), 0),
    "black corners": (
        np.minimum(render_image(SHAPE, 40), rotate_pixels(render_image(0 * X), 12)),
        0,
    ),
    "skewed scan": (
        np.minimum(render_image(SHAPE, 40), rotate_pixels(render_image(0 * X), 0.5)),
        0,
    ),
    "page on a desk": (
        compress_jpeg(render_image(SHAPE, GREEN, render_image(PAGE, CREAM, (110, 70, 40))), 85),
        2,
    ),
    "faint beside a scale bar": (add_scale_bar(render_image(SHAPE, 30, 10, noise=2), 255), 1),
    "graph paper": (
        compress_jpeg(render_image(SHAPE, (30, 70, 30), render_image(GRID, (170, 190, 230))), 85),
        2,
    ),
    "class 1 beside class 20": (SHAPE + 20 * (np.hypot(X - 215, Y - 150) < 15).astype("u1"), 0),
    "frame inside a margin": (
        np.pad(np.pad(render_image(SHAPE)[4:-4, 4:-4], 2), 2, constant_values=255),
        0,
    ),
}


@pytest.mark.parametrize("name", IMAGES)
def test_image_gives_its_shape(name):
    image, tolerance = IMAGES[name]
    assert compute_error(image, SHAPE) <= tolerance


def crop_mask(mask, margin=0):
    return np.pad(mask[ndimage.find_objects(mask.astype(int))[0]], margin)


BOX = (abs(X - 120) < 70) & (abs(Y - 90) < 70)
ROUNDED = ndimage.distance_transform_edt((abs(X - 120) > 55) | (abs(Y - 90) > 55)) < 15
CROPS = {
    "one edge": SHAPE[:, 70:],
    "two edges": SHAPE[:, 70:160],
    "a corner": DISC[90:, 120:],
    "half a disc": crop_mask(DISC[:90]),
    "a band": abs(Y - 90) < 30,
    "disc": crop_mask(DISC),
    "ring": crop_mask(DISC & (np.hypot(X - 120, Y - 90) > 45)),
    "polygon": crop_mask(SHAPE),
    "octagon": crop_mask(BOX & (abs(X - 120) + abs(Y - 90) < 105)),
    "rounded square": crop_mask(ROUNDED),
    "rounded square in a thin margin": crop_mask(ROUNDED, 2),
    "square in a thin margin": crop_mask(BOX, 1),
    "house": crop_mask(BOX & (abs(X - 120) / 2 < Y - 20)),
    "wide cross": crop_mask(BOX & ((abs(X - 120) < 45) | (abs(Y - 90) < 45))),
    "letter H": crop_mask(BOX & ((abs(X - 120) > 40) | (abs(Y - 90) < 15))),
    "letter T": crop_mask(BOX & ((abs(X - 120) < 15) | (Y < 50))),
    "letter X": crop_mask(BOX & (abs(abs(X - 120) - abs(Y - 90)) < 20)),
    "square drawn in a thin margin": crop_mask(BOX & ~ndimage.binary_erosion(BOX, iterations=2), 1),
    "discs cut by the edges": np.hypot((X + 10) % 80 - 40, (Y + 25) % 70 - 35) < 28 - X / 20,
    "tiny": np.pad(np.ones((3, 2), bool), 2),
}


@pytest.mark.parametrize("colors", [(0, 255), (255, 0), (RED, GREEN)])
@pytest.mark.parametrize("name", CROPS)
def test_shape_at_the_edges(name, colors):
    assert compute_error(render_image(CROPS[name], *colors), CROPS[name]) == 0


@pytest.mark.parametrize("name", ["one edge", "a corner", "octagon", "rounded square", "house"])
def test_noisy_shape_at_the_edges(name):
    assert compute_error(render_image(CROPS[name], 40, 210, noise=8), CROPS[name]) <= 1


def draw_disc(size):
    """Return an anti-aliased disc that touches all four edges."""
    large = Image.new("L", (4 * size, 4 * size))
    ImageDraw.Draw(large).ellipse((0, 0, 4 * size, 4 * size), 255)
    return np.asarray(large.reduce(4)) / 255


@pytest.mark.parametrize(("size", "noise"), [(28, 0), (32, 0), (32, 3), (64, 10), (100, 25)])
def test_smooth_edges_along_the_border_are_not_taken_for_noise(size, noise):
    assert (
        compute_error(render_image(draw_disc(size), 40, 210, noise=noise), draw_disc(size) > 0.5)
        <= 2
    )


@pytest.mark.parametrize(
    "color", [0, 255, np.random.default_rng(0).integers(256, size=(90, 90, 3))]
)
def test_transparent_side_is_the_background_however_tight_the_crop(color):
    letter_l = ((X < 25) | (Y > 65))[:90, :90]
    image = np.dstack([np.broadcast_to(color, (90, 90, 3)), 255 * letter_l]).astype(np.uint8)
    assert compute_error(image, letter_l) == 0


@pytest.mark.parametrize("size", [200, 300, 500])
@pytest.mark.parametrize("background", [(230, 240, 215), (245,) * 3, (128,) * 3, (25,) * 3])
def test_dithered_palette(background, size):
    mask = np.asarray(Image.fromarray(SHAPE).resize((size, size)))
    assert (
        compute_error(
            Image.fromarray(render_image(mask, (200, 30, 70), background)).convert("P"), mask
        )
        <= size / 25
    )


@pytest.mark.parametrize("quality", [10, 20, 50])
def test_ringing_inside_a_large_square_is_no_shape_in_a_frame(quality):
    side = np.r_[np.zeros(6), np.ones(288), 0.25, np.zeros(5)]
    square = np.outer(side, side)
    assert compute_error(compress_jpeg(render_image(square), quality), square > 0.5) <= 1.5


@pytest.mark.parametrize("rotation", range(0, 72, 9))
@pytest.mark.parametrize("radius", [25, 70])
def test_hollow_star_stays_whole_though_its_parts_meet_in_points(radius, rotation):
    sharp = ql.datasets.shape_image("star", radius, rotation)
    large = ql.datasets.shape_image("star", 4 * radius, rotation, (401.5, 401.5), size=800)
    smooth = np.asarray(Image.fromarray(large).reduce(4))
    for image in smooth, compress_jpeg(smooth, 75), render_image(smooth / 255, 210, 40, noise=10):
        assert compute_error(image, sharp[..., 0] == 0) < 4


def test_slit_in_a_shape_of_two_colors_stays_open():
    mask = SHAPE & ((X != 80) | (Y > 90))
    assert compute_error(render_image(mask, np.where(HALVES, 0, 250), 128), mask) <= 1


def test_shape_that_touches_a_frame():
    mask = SHAPE[:, 70:].copy()
    assert compute_error(np.pad(render_image(mask)[2:-2, 2:-2], 2), mask) <= 4.5


EMPTY_MASK = np.zeros_like(SHAPE)
BLANKS = {
    "white": render_image(EMPTY_MASK),
    "false": EMPTY_MASK,
    "all masked": np.ma.array(SHAPE * 1.0, mask=True),
    "one pixel": np.zeros((1, 1)),
    "transparent": np.dstack(
        [render_image(SHAPE, RED, GREEN), render_image(EMPTY_MASK, background=0)]
    ),
    "noise": render_image(EMPTY_MASK, background=128, noise=20),
    "clipped noise": render_image(EMPTY_MASK, background=(255, 255, 255), noise=10),
    "uniform noise": np.random.default_rng(0).random((100, 100, 3)),
    "binary noise": render_image(make_specks(0.5)),
    "dust": render_image(make_specks(0.002)),
    "ramp": render_image(EMPTY_MASK, light=RAMP),
    "photographed paper": compress_jpeg(
        render_image(EMPTY_MASK, background=CREAM, light=VIGNETTE, noise=3), 75
    ),
    "paper in shadow": render_image(EMPTY_MASK, background=CREAM, light=SHADOW, noise=2),
    "JPEG of faint noise": compress_jpeg(render_image(EMPTY_MASK, background=240, noise=2), 50),
    "JPEG of a few large blocks": compress_jpeg(
        render_image(EMPTY_MASK, background=230, noise=3), 20
    ),
    "coarse JPEG of a white scan": compress_jpeg(render_image(EMPTY_MASK, noise=1), 30),
}


@pytest.mark.parametrize("name", BLANKS)
def test_blank_image_is_rejected(name):
    assert ql.outlines(BLANKS[name]) == []
    with pytest.raises(ValueError, match="No object was found"):
        ql.outline(BLANKS[name])


@pytest.mark.parametrize("background", [30, 128, 235])
@pytest.mark.parametrize(("noise", "quality"), [(4, 20), (8, 50), (8, 85), (20, 50)])
def test_jpeg_file_of_noise_has_no_object(background, noise, quality, tmp_path):
    pixels = render_image(EMPTY_MASK, background=(background,) * 3, noise=noise)
    Image.fromarray(pixels).save(path := tmp_path / "blank.jpg", quality=quality)
    assert ql.outlines(path) == []
    with pytest.raises(ValueError, match="No object was found"):
        ql.outline(path)


def test_small_object_is_traced_in_a_noisy_jpeg():
    mask = np.hypot(*(np.indices(EMPTY_MASK.shape) - 90)) < 10
    assert compute_error(compress_jpeg(render_image(mask, 110, 135, noise=4), 50), mask) <= 3


def test_faint_object_in_a_jpeg_file_is_not_taken_for_blocks(tmp_path):
    path = tmp_path / "faint.jpg"
    Image.fromarray(render_image(blur_mask(SHAPE, 0.7), 126, 130)).save(path, quality=95)
    assert len(ql.outlines(path)) == 1


colors = st.tuples(*3 * [st.integers(0, 255)])


@given(st.lists(colors, min_size=2, max_size=2, unique=True))
def test_any_two_colors_give_the_same_outline(pair):
    assert compute_error(render_image(SHAPE, *pair), SHAPE) == 0


def get_warnings(image):
    tracing = trace_image(image)
    return tracing.warnings + tracing.objects[0].warnings


@pytest.mark.parametrize("side", [1, 2, 3, 8])
def test_checkerboard_is_flagged_or_rejected(side):
    try:
        assert get_warnings(render_image((X // side + Y // side) % 2))
    except ValueError as error:
        assert "texture" in str(error)


def test_square_washer_and_dented_square_are_not_pages():
    assert compute_error(render_image(BOX & (np.hypot(X - 120, Y - 90) > 30), noise=3), BOX) <= 1
    dented = BOX & (np.hypot(X - 120, Y + 95) > 123)
    assert compute_error(render_image(dented), dented) == 0


def test_rectangle_with_two_holes_is_not_a_page():
    image = render_image(BOX & (np.hypot(abs(X - 120) - 30, Y - 90) > 20))
    assert compute_error(image, BOX) == 0
    assert len(ql.boundaries(image)) == 3


TWO_DISCS = np.hypot(X % 120 - 60, Y - 90) < 40 - X / 100
SHADED = 1 - 0.7 * blur_mask(np.roll(DISC, 20, 1), 4)
AMBIGUOUS_IMAGES = [
    ("border cuts", render_image(SHAPE[:, 90:])),
    ('objects="all"', render_image(TWO_DISCS)),
    ('objects="all"', render_image(TWO_DISCS, 40, 200, noise=5)),
    ("weak", render_image(DISC, 90, render_image(SHADED, 250, 0)[..., None], noise=2)),
    ("page", render_image(BOX & (np.hypot(X - 120, Y - 90) > 30))),
    ("page", IMAGES["page on a desk"][0]),
]


@pytest.mark.parametrize(("cause", "image"), AMBIGUOUS_IMAGES)
def test_warning_names_its_cause(cause, image):
    assert cause in "; ".join(get_warnings(image))


def test_opaque_rectangle_with_a_marking_is_flagged():
    marking = render_image(np.hypot(X - 120, Y - 90) < 20, 255, RED)
    assert "page" in get_warnings(np.dstack([marking, render_image(BOX, 255, 0)]))[0]


def test_warnings_accumulate():
    warnings = "; ".join(get_warnings(render_image(TWO_DISCS[:, 35:-35])))
    assert 'objects="all"' in warnings and "border cuts" in warnings


@pytest.mark.parametrize("name", ["hollow", "noise", "vignette, pen", "frame on two sides"])
def test_unambiguous_image_has_no_warning(name):
    assert get_warnings(IMAGES[name][0]) == []


@pytest.mark.parametrize("offset", [(12, 12), (-25, 0), (5, -18)])
@pytest.mark.parametrize("color", [RED, GREEN])
def test_hard_gray_shadow_is_excluded(color, offset):
    light = 1 - 0.4 * blur_mask(np.roll(DISC, offset, (0, 1)) & ~DISC, 0.7)
    image = render_image(blur_mask(DISC, 0.7), color, CREAM, light, noise=2)
    assert compute_error(image, DISC) <= 4
    assert [len(x) for x in ql.outlines(image)] == pytest.approx([len(ql.outline(DISC))], rel=0.1)


@pytest.mark.parametrize(
    "gray_part", [(abs(Y - 90) < 8) & (X > 120) & (X < 225), np.hypot(X - 120, Y - 90) < 75]
)
def test_gray_blade_or_rim_is_not_a_shadow(gray_part):
    image = render_image(DISC, RED, render_image(gray_part, (110,) * 3, (230,) * 3), noise=2)
    assert compute_error(image, DISC | gray_part) <= 2


@given(st.floats(8, 12), st.floats(0, 1), st.sampled_from([0, 1]))
def test_soft_edge_has_subpixel_position(radius, shift, noise):
    y, x = (np.indices((320, 320)) + 0.5) / 10 - 0.5
    coverage = (
        (np.hypot(x - 15 - shift, y - 15.5) < radius).reshape(32, 10, 32, 10).mean(axis=(1, 3))
    )
    points = ql.outline(render_image(coverage, 30, 220, noise=noise))
    # Points halfway between pixels would be out by 0.2 on average.
    assert abs(np.linalg.norm(points - (15 + shift, 15.5), axis=1) - radius).mean() < 0.1


def test_pale_shapes_are_found_among_dark_ones():
    discs = np.hypot(X % 30 - 15, Y % 30 - 15) < 9
    page = compress_jpeg(
        render_image(discs, np.atleast_3d(np.where(X < 210, 30, 205)), (240,) * 3, noise=2), 80
    )
    assert len(ql.outlines(page)) == 48


@pytest.mark.parametrize("noise", [0, 3])
def test_small_seeds_are_found_on_a_large_scan(noise):
    y, x = np.ogrid[:1500, :2400]
    seeds = np.hypot(x % 300 - 150, y % 300 - 150) < 4
    assert len(ql.outlines(render_image(seeds, 40, 240, noise=noise))) == 40


@pytest.mark.parametrize("dtype", ["u1", "u2", "i8", "f4"])
def test_each_number_of_a_label_image_is_a_shape(dtype):
    labels = np.pad(np.kron(np.arange(1, 101).reshape(10, 10), np.ones((6, 6))), 3).astype(dtype)
    expected = {ql.outline(labels == label).tobytes() for label in range(1, 101)}
    assert {points.tobytes() for points in ql.outlines(labels)} == expected


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("f8", 1)])
@pytest.mark.parametrize("threshold", [0.2, 0.5])
def test_threshold_is_a_fraction_of_the_range(dtype, white, threshold):
    cone = (0.8 - np.hypot(X - 120, Y - 90) / 100).clip(0.1)
    for image, level in (cone, threshold), (1 - cone, 1 - threshold):
        points = ql.outline((image * white).astype(dtype), threshold=level)
        radii = np.linalg.norm(points - (120, 90), axis=1)
        assert radii == pytest.approx(100 * (0.8 - threshold), abs=0.6)


@pytest.mark.parametrize(
    ("threshold", "message"), [(128, "fraction"), (np.nan, "fraction"), (0.9, "0.9")]
)
def test_invalid_threshold_is_rejected(threshold, message):
    with pytest.raises(ValueError, match=message):
        ql.outline(render_image(SHAPE, 200, 0), threshold=threshold)


@pytest.mark.parametrize("noise", [0, 5])
def test_boundaries_are_the_components_and_holes(noise):
    mask = DISC & (np.hypot(X - 120, Y - 90) > 30) | (np.hypot(X - 210, Y - 90) < 10)
    contours = ql.boundaries(render_image(mask, 40, 210, noise=noise))
    areas = [(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2 for x, y in map(np.transpose, contours)]
    assert areas == pytest.approx(np.pi * np.array([3600, -900, 100]), rel=0.05)
