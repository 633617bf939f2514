"""Images from the argument to the kernel's functions, against OpenCL 1.2's chapter 8."""

import itertools
import math

import numpy as np
import pytest

import simtlab
from simtlab.simulator.images import CHANNEL_TYPES, Image, Sampler
from tests.support.builtins import random_values, run, run_unchecked

# Kind: the extents of a sample, outermost first, and whether the first of them counts layers
KINDS = {
    "image1d_t": ((5,), False),
    "image1d_buffer_t": ((5,), False),
    "image1d_array_t": ((3, 5), True),
    "image2d_t": ((4, 5), False),
    "image2d_array_t": ((3, 4, 5), True),
    "image3d_t": ((3, 4, 5), False),
}
SWIZZLES = {1: "x", 2: "xy", 3: "xyzw"}
COLOR_TYPES = {"f": "float", "i": "int", "ui": "uint", "h": "half"}
COLOR_DTYPES = {"f": np.float32, "i": np.int32, "ui": np.uint32, "h": np.float16}


def read_row(image, suffix):
    source = f"""kernel void test(image1d_t image, global {COLOR_TYPES[suffix]}4 *out) {{
        int x = get_global_id(0);
        out[x] = read_image{suffix}(image, x);
    }}"""
    out = np.zeros((len(image.pixels), 4), COLOR_DTYPES[suffix])
    run(source, [image, out], (len(out),))
    return out


def write_row(image, suffix, colors):
    source = f"""kernel void test(write_only image1d_t image, global {COLOR_TYPES[suffix]}4 *in) {{
        int x = get_global_id(0);
        write_image{suffix}(image, x, in[x]);
    }}"""
    run(source, [image, np.array(colors, COLOR_DTYPES[suffix])], (len(colors),))
    return image.pixels


@pytest.mark.parametrize(
    ("order", "stored", "read"),
    [
        ("R", [5], [5, 0, 0, 1]),
        ("A", [8], [0, 0, 0, 8]),
        ("RG", [5, 6], [5, 6, 0, 1]),
        ("RA", [5, 8], [5, 0, 0, 8]),
        ("RGBA", [5, 6, 7, 8], [5, 6, 7, 8]),
        ("BGRA", [7, 6, 5, 8], [5, 6, 7, 8]),
        ("ARGB", [8, 5, 6, 7], [5, 6, 7, 8]),
        ("INTENSITY", [5], [5, 5, 5, 5]),
        ("LUMINANCE", [5], [5, 5, 5, 1]),
    ],
)
@pytest.mark.parametrize(("dtype", "suffix"), [(np.float32, "f"), (np.int8, "i")])
def test_channel_orders(order, stored, read, dtype, suffix):
    image = Image(np.zeros((1, len(stored)), dtype), order)
    assert write_row(image, suffix, [[5, 6, 7, 8]]).tolist() == [stored]
    assert read_row(image, suffix).tolist() == [read]


@pytest.mark.parametrize("name", ["UNORM_INT8", "UNORM_INT16", "SNORM_INT8", "SNORM_INT16"])
def test_normalized_channels(name):
    limits = np.iinfo(CHANNEL_TYPES[name].dtype)
    pixels = random_values(limits.dtype, 128, seed=0).reshape(-1, 4)
    pixels[0] = limits.min, 0, 1, limits.max
    image = Image(pixels, channel_type=name)
    expected = np.maximum(pixels / limits.max, -1).astype(np.float32)
    np.testing.assert_array_equal(read_row(image, "f"), expected)

    colors = np.random.default_rng(0).uniform(-1.5, 1.5, pixels.shape).astype(np.float32)
    colors[0] = np.nan, np.inf, -np.inf, 0.5
    expected = np.clip(np.rint(np.nan_to_num(colors * limits.max)), limits.min, limits.max)
    np.testing.assert_array_equal(write_row(image, "f", colors), expected)


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "uint8", "uint16", "uint32"])
def test_integer_channels_saturate(dtype):
    suffix, limits = "ui" if dtype.startswith("u") else "i", np.iinfo(dtype)
    colors = random_values(np.dtype(COLOR_DTYPES[suffix]), 128, seed=0).reshape(-1, 4)
    image = Image(np.zeros(colors.shape, dtype))
    expected = np.clip(colors, limits.min, limits.max)
    np.testing.assert_array_equal(write_row(image, suffix, colors), expected)
    np.testing.assert_array_equal(read_row(image, suffix), expected)


@pytest.mark.parametrize("suffix", ["f", "h"])
def test_half_channels(suffix):
    colors = random_values(np.dtype(np.float16), 128, seed=0).reshape(-1, 4)
    image = Image(np.zeros_like(colors))
    np.testing.assert_array_equal(write_row(image, suffix, colors), colors)
    np.testing.assert_array_equal(read_row(image, suffix), colors)


@pytest.mark.parametrize(
    ("name", "packed", "color"),
    [
        ("UNORM_SHORT_565", 0b11111_000001_00010, [1, 1 / 63, 2 / 31, 1]),
        ("UNORM_SHORT_555", 0b11111_00001_00010, [1, 1 / 31, 2 / 31, 1]),
        ("UNORM_INT_101010", 1023 << 20 | 1 << 10 | 2, [1, 1 / 1023, 2 / 1023, 1]),
    ],
)
def test_packed_channels(name, packed, color):
    image = Image(np.zeros(1, CHANNEL_TYPES[name].dtype), "RGB", name)
    assert write_row(image, "f", [color]).item() == packed
    np.testing.assert_array_equal(read_row(image, "f"), np.float32([color]))


def taps(s, size, sampler):
    """The indexes and weights along one axis (8.2). An index of None is the border."""
    if sampler.addressing == "repeat":
        s -= math.floor(s)
    if sampler.addressing == "mirrored_repeat":
        s = abs(s - 2 * round(s / 2))
    u = s * size if sampler.normalized else s
    weights = {math.floor(u): 1}
    if sampler.filter == "linear":
        first, share = divmod(u - 0.5, 1)
        weights = {int(first): 1 - share, int(first) + 1: share}
    for index, weight in weights.items():
        if sampler.addressing == "repeat":
            yield index % size, weight
        elif sampler.addressing == "clamp":
            yield index if 0 <= index < size else None, weight
        else:
            yield min(max(index, 0), size - 1), weight


def sample(pixels, has_layers, sampler, at):
    coordinates = at[: pixels.ndim - 1][::-1]
    if has_layers:
        pixels = pixels[min(max(round(coordinates.pop(0)), 0), len(pixels) - 1)]
    color = np.zeros(4)
    for corner in itertools.product(*map(taps, coordinates, pixels.shape, [sampler] * 3)):
        indexes, weights = zip(*corner, strict=True)
        red, green = (0, 0) if None in indexes else pixels[indexes]
        color += math.prod(weights) * np.array([red, green, 0, 1])
    return color


def samplers():
    for addressing in ("none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"):
        for normalized, mode in itertools.product((False, True), ("nearest", "linear")):
            if normalized or "repeat" not in addressing:
                yield Sampler(normalized, addressing, mode)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "buffer" not in kind])
@pytest.mark.parametrize("coordinate", ["float", "int"])
def test_every_sampler(kind, coordinate):
    extents, has_layers = KINDS[kind]
    program = simtlab.compile(
        f"""kernel void test(
            {kind} image, sampler_t sampler, global {coordinate}4 *at, global float4 *out
        ) {{
            size_t i = get_global_id(0);
            out[i] = read_imagef(image, sampler, at[i].{SWIZZLES[len(extents)]});
        }}"""
    )
    random = np.random.default_rng(0)
    pixels = random.random((*extents, 2), np.float32)
    for sampler in samplers():
        if coordinate == "int" and (sampler.normalized or sampler.filter == "linear"):
            continue
        # Sixteenths are exact in float, and often fall on the edge of a pixel.
        reach = (0, 16) if sampler.addressing == "none" else (-40, 56)
        at = random.integers(*reach, (48, 4)) / 16 * (1 if sampler.normalized else 3)
        at, out = at.astype(f"{coordinate}32"), np.zeros((48, 4), np.float32)
        result = program.run("test", (48,), None, [Image(pixels), sampler, at, out], timing=False)
        expected = [sample(pixels, has_layers, sampler, each) for each in at.tolist()]
        assert not result.findings
        np.testing.assert_allclose(out, expected, atol=1e-6, err_msg=str(sampler))


def test_a_sampler_in_the_source_and_integer_channels_at_float_coordinates():
    source = """constant sampler_t wrap =
        CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
    kernel void test(read_only image2d_t image, global int *out) {
        const sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        out[0] = read_imagei(image, wrap, (float2)(1.75f, -0.75f)).x;
        out[1] = read_imagei(image, border, (int2)(2, 0)).x;
    }"""
    out = np.ones(2, np.int32)
    run(source, [Image(np.array([[1, -2], [3, 4]], np.int16)), out])
    assert out.tolist() == [-2, 0]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("machine", ["vortex", "myriad"])
def test_copying_each_kind_without_a_sampler(kind, machine):
    extents, _ = KINDS[kind]
    source = f"""kernel void test(read_only {kind} from, write_only {kind} to) {{
        int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 99);
        uint4 color = read_imageui(from, at.{SWIZZLES[len(extents)]});
        write_imageui(to, at.{SWIZZLES[len(extents)]}, color + 1);
    }}"""
    before = np.arange(math.prod(extents), dtype=np.uint16).reshape(extents)
    after = np.zeros(extents[::-1], ">u2").T  # Neither contiguous nor in the host's byte order
    run(source, [Image(before), Image(after)], extents[::-1], machine=machine)
    np.testing.assert_array_equal(after, before + 1)


@pytest.mark.parametrize(
    ("kind", "answers"),
    [
        ("image1d_buffer_t", {"width(image)": 5}),
        ("image1d_array_t", {"width(image)": 5, "array_size(image)": 3}),
        ("image2d_t", {"height(image)": 4, "dim(image).x": 5, "dim(image).y": 4}),
        ("image2d_array_t", {"height(image)": 4, "array_size(image)": 3, "dim(image).y": 4}),
        ("image3d_t", {"depth(image)": 3, "dim(image).z": 3, "dim(image).w": 0}),
    ],
)
def test_queries(kind, answers):
    answers |= {
        "channel_order(image) == CLK_BGRA": 1,
        "channel_data_type(image) == CLK_UNORM_INT8": 1,
    }
    stores = "".join(f"*out++ = get_image_{query};" for query in answers)
    image = Image(np.zeros((*KINDS[kind][0], 4), np.uint8), "BGRA", "UNORM_INT8")
    out = np.full(len(answers), -1, np.int32)
    run(f"kernel void test({kind} image, global int *out) {{ {stores} }}", [image, out])
    assert out.tolist() == list(answers.values())


@pytest.mark.parametrize("at", ["(int2)(5, 0)", "(int2)(-1, 2)", "(int2)(0, 4)"])
def test_a_write_outside_the_image_is_reported_and_skipped(at):
    source = f"kernel void test(write_only image2d_t image) {{ write_imagef(image, {at}, 1.0f); }}"
    pixels = np.zeros((4, 5), np.float32)
    result = run_unchecked(source, [Image(pixels)])
    assert [finding.kind for finding in result.findings] == ["out-of-bounds"]
    assert "writes outside the 5 x 4 pixels of image" in result.findings[0].message
    assert not pixels.any()


def test_a_race_names_its_pixel():
    source = """kernel void test(write_only image3d_t image) {
        write_imagef(image, (int4)(4, 1, 2, 0), get_global_id(0));
    }"""
    (race,) = run_unchecked(source, [Image(np.zeros((3, 4, 5, 2), np.float32))], (2,)).findings
    assert "pixel (4, 1, 2) of image" in race.message


def test_components_that_the_image_lacks_may_be_undefined():
    source = """kernel void test(write_only image1d_t image) {
        float4 color;
        color.x = 3;
        write_imagef(image, 0, color);
    }"""
    pixels = np.zeros(1, np.float32)
    run(source, [Image(pixels)])
    assert pixels.item() == 3


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (Image([[1.0]]), "numpy array"),
        (Image(np.zeros(4, np.float32)), r"shape \(height, width"),
        (Image(np.zeros((0, 4), np.float32)), "each size"),
        (Image(np.zeros((4, 4))), "float64"),
        (Image(np.zeros((4, 4, 3), np.uint8)), "pad RGB"),
        (Image(np.zeros((4, 4), np.uint8), "RGBA"), "last axis of 4"),
        (Image(np.zeros((4, 4), np.uint8), "grey"), "choose from R, A"),
        (Image(np.zeros((4, 4), np.uint8), "R", "FLOAT"), "UNSIGNED_INT8, UNORM_INT8"),
        (Image(np.zeros((4, 4), np.uint16), "RGB"), "only with each other"),
        (np.zeros((4, 4), np.float32), "Image"),
    ],
)
def test_a_bad_image_is_refused(image, message):
    with pytest.raises(simtlab.LaunchError, match=message):
        run("kernel void test(image2d_t image) {}", [image])


@pytest.mark.parametrize(
    "settings", [{"addressing": "wrap"}, {"filter": "cubic"}, {"addressing": "repeat"}]
)
def test_a_bad_sampler_is_refused(settings):
    with pytest.raises(simtlab.LaunchError, match=next(iter(settings.values()))):
        Sampler(**settings)


ALIASES = """
kernel void both(write_only image2d_t a, write_only image2d_t b) {
    write_imagei(a, (int2)(0, 1), 1);
    write_imagei(b, (int2)(1, 1), 2);
}
kernel void beside(global int *plain, write_only image1d_buffer_t image) {
    plain[0] = 3;
    write_imagei(image, 1, 4);
}
kernel void shift(read_only image2d_t from, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), 0);
    write_imagei(to, at, read_imagei(from, at + (int2)(1, 0)));
}"""


@pytest.mark.parametrize("machine", ["vortex", "vortex-mini"])
def test_aliases_share_their_pixels(machine):
    program = simtlab.compile(ALIASES, machine=machine)
    pixels = np.zeros((2, 4), np.int32)
    assert program.run("both", 1, 1, [simtlab.Image(pixels), simtlab.Image(pixels)]).passed
    assert pixels.tolist() == [[0] * 4, [1, 2, 0, 0]]
    windows = [simtlab.Image(pixels[:, 2:]), simtlab.Image(pixels[:, 2:4])]
    assert program.run("both", 1, 1, windows).passed
    assert program.run("beside", 1, 1, [pixels, simtlab.Image(pixels[0, 1:])]).passed
    assert pixels.tolist() == [[3, 0, 4, 0], [1, 2, 1, 2]]


def test_a_filter_in_place_races():
    pixels = np.arange(16, dtype=np.int32).reshape(2, 8)
    images = [simtlab.Image(pixels), simtlab.Image(pixels[:, :4])]
    findings = simtlab.compile(ALIASES).run("shift", 4, 4, images).findings
    assert any(each.kind == "data-race" and "pixel (1, 0)" in each.message for each in findings)


def test_pixels_in_any_layout():
    pixels = np.zeros((4, 2), ">i4").T[::-1]
    simtlab.compile(ALIASES).run("both", 1, 1, [simtlab.Image(pixels), simtlab.Image(pixels[:])])
    assert pixels.tolist() == [[0] * 4, [1, 2, 0, 0]]
