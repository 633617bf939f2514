// Reading and writing images (OpenCL 1.2, sections 8.2 to 8.4).
//
// An image is a pointer to its descriptor, which simulator/images.py writes. That says where the
// pixels lie, and which bits of a pixel hold red, green, blue and alpha, so one piece of code
// serves every channel order and type. "Raw" values are those bits, not yet given a meaning.

#define DESCRIPTOR(image) (*(global int16 *)(image))

#define SIZE(descriptor) (descriptor).s012
#define PIXEL_BYTES(descriptor) (descriptor).s3
#define PIXELS(descriptor) ((global uchar *)(size_t)as_ulong((descriptor).s45))
#define PIXELS_PER_ROW(descriptor) (descriptor).s6  // These two include any gaps.
#define ROWS_PER_SLICE(descriptor) (descriptor).s7
#define FIRST_BITS(descriptor) convert_uint4(as_uchar4((descriptor).s8))
#define CHANNEL_ORDER(descriptor) (descriptor).s9
#define CHANNEL_TYPE(descriptor) (descriptor).sa
#define IS_SIGNED(descriptor) (descriptor).sb
#define MASKS(descriptor) as_uint4((descriptor).scdef)  // Zero for a channel that is absent

#define ADDRESSING(sampler) ((sampler) & 0xe)
#define IS_AXIS(axes) ((int3)(0, 1, 2) < (axes))  // False for the layer of an array

int3 __simtlab_image_size(global uchar *image) {
    return SIZE(DESCRIPTOR(image));
}

int __simtlab_channel_order(global uchar *image) {
    return CHANNEL_ORDER(DESCRIPTOR(image));
}

int __simtlab_channel_type(global uchar *image) {
    return CHANNEL_TYPE(DESCRIPTOR(image));
}

// A place outside the image lies just past its buffer, so that the access is reported.
size_t __simtlab_pixel_offset(int16 descriptor, int3 at) {
    int3 size = SIZE(descriptor);
    at = IF((int3)(-any(as_uint3(at) >= as_uint3(size))), (int3)(0, 0, size.z), at);
    size_t row = at.z * ROWS_PER_SLICE(descriptor) + at.y;
    return (row * PIXELS_PER_ROW(descriptor) + at.x) * PIXEL_BYTES(descriptor);
}

uint4 __simtlab_load_raw(int16 descriptor, int3 at) {
    global uchar *pixel = PIXELS(descriptor) + __simtlab_pixel_offset(descriptor, at);
    uint4 words = 0;
    if (PIXEL_BYTES(descriptor) == 4)
        words.x = *(global uint *)pixel;
    else if (PIXEL_BYTES(descriptor) == 16)
        words = *(global uint4 *)pixel;
    else if (PIXEL_BYTES(descriptor) == 8)
        words.xy = *(global uint2 *)pixel;
    else if (PIXEL_BYTES(descriptor) == 2)
        words.x = *(global ushort *)pixel;
    else
        words.x = *pixel;
    uint4 first = FIRST_BITS(descriptor);
    return shuffle(words, first >> 5) >> (first & 31) & MASKS(descriptor);
}

void __simtlab_store_raw(int16 descriptor, int3 at, uint4 raw) {
    uint4 first = FIRST_BITS(descriptor), masks = MASKS(descriptor);
    // Intensity and luminance are read into several channels, but written from red alone.
    int4 repeats_red = (int4)(0, -1, -1, -1) & (first == first.x) & (masks == masks.x);
    uint4 placed = IF((masks == 0) | repeats_red, (uint4)0, (raw & masks) << (first & 31));
    uint4 home = first >> 5, word = (uint4)(0, 1, 2, 3);
    uint4 words = IF(word == home.x, placed.xxxx, (uint4)0)
        | IF(word == home.y, placed.yyyy, (uint4)0)
        | IF(word == home.z, placed.zzzz, (uint4)0)
        | IF(word == home.w, placed.wwww, (uint4)0);
    global uchar *pixel = PIXELS(descriptor) + __simtlab_pixel_offset(descriptor, at);
    if (PIXEL_BYTES(descriptor) == 4)
        *(global uint *)pixel = words.x;
    else if (PIXEL_BYTES(descriptor) == 16)
        *(global uint4 *)pixel = words;
    else if (PIXEL_BYTES(descriptor) == 8)
        *(global uint2 *)pixel = words.xy;
    else if (PIXEL_BYTES(descriptor) == 2)
        *(global ushort *)pixel = words.x;
    else
        *pixel = words.x;
}

// The pixel that the addressing mode chooses. The border's raw value is zero.
uint4 __simtlab_fetch(int16 descriptor, int axes, int addressing, int3 at) {
    int3 size = SIZE(descriptor), is_axis = IS_AXIS(axes);
    if (addressing == CLK_ADDRESS_REPEAT)
        at += is_axis & IF(at < 0, size, IF(at >= size, -size, (int3)0));
    int3 inside = clamp(at, (int3)0, size - 1);
    if (addressing == CLK_ADDRESS_NONE)
        inside = IF(is_axis, at, inside);
    uint4 raw = __simtlab_load_raw(descriptor, inside);
    if (addressing == CLK_ADDRESS_CLAMP)
        raw = IF((int4)(-any(is_axis & (at != inside))), (uint4)0, raw);
    return raw;
}

// Float coordinates in units of pixels, with a layer rounded to the nearest
float3 __simtlab_unnormalize(int16 descriptor, int axes, int sampler, float3 at) {
    float3 place = at;
    if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT)
        place -= floor(place);
    if (ADDRESSING(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
        place = fabs(place - 2.0f * rint(0.5f * place));
    if (sampler & CLK_NORMALIZED_COORDS_TRUE)
        place *= convert_float3(SIZE(descriptor));
    return IF(IS_AXIS(axes), place, rint(at));
}

int4 __simtlab_extend_sign(uint4 raw, uint4 masks) {
    uint4 sign_bits = masks ^ (masks >> 1);
    return as_int4((raw ^ sign_bits) - sign_bits);
}

float4 __simtlab_decode(int16 descriptor, uint4 raw) {
    uint4 masks = MASKS(descriptor);
    float4 color;
    if (CHANNEL_TYPE(descriptor) == CLK_FLOAT)
        color = as_float4(raw);
    else if (CHANNEL_TYPE(descriptor) == CLK_HALF_FLOAT)
        color = convert_float4(as_half4(convert_ushort4(raw)));
    else if (IS_SIGNED(descriptor))
        color = fmax(
            convert_float4(__simtlab_extend_sign(raw, masks)) / convert_float4(masks >> 1), -1.0f);
    else
        color = convert_float4(raw) / convert_float4(masks);
    return IF(masks == 0, (float4)(0, 0, 0, 1), color);
}

uint4 __simtlab_read_uint(global uchar *image, int axes, int sampler, int3 at) {
    int16 descriptor = DESCRIPTOR(image);
    uint4 raw = __simtlab_fetch(descriptor, axes, ADDRESSING(sampler), at);
    return IF(MASKS(descriptor) == 0, (uint4)(0, 0, 0, 1), raw);
}

uint4 __simtlab_read_uint(global uchar *image, int axes, int sampler, float3 at) {
    float3 place = __simtlab_unnormalize(DESCRIPTOR(image), axes, sampler, at);
    return __simtlab_read_uint(image, axes, sampler, convert_int3_rtn(place));
}

FOR_TYPES(int, float) FOR_WIDTHS(3)
int4 __simtlab_read_int(global uchar *image, int axes, int sampler, gentype at) {
    uint4 raw = __simtlab_read_uint(image, axes, sampler, at);
    return __simtlab_extend_sign(raw, MASKS(DESCRIPTOR(image)));
}

float4 __simtlab_read_float(global uchar *image, int axes, int sampler, int3 at) {
    int16 descriptor = DESCRIPTOR(image);
    uint4 raw = __simtlab_fetch(descriptor, axes, ADDRESSING(sampler), at);
    return __simtlab_decode(descriptor, raw);
}

// The weighted sum of the 2, 4 or 8 pixels whose centres surround `place`
float4 __simtlab_interpolate(
    int16 descriptor, int axes, int addressing, float3 place
) {
    place = IF(IS_AXIS(axes), place - 0.5f, place);
    int3 first = convert_int3_rtn(place);
    float3 fraction = place - floor(place);
    // At an edge, a valid place has a neighbour outside the image.
    addressing = IF(addressing == CLK_ADDRESS_NONE, CLK_ADDRESS_CLAMP_TO_EDGE, addressing);
    float4 sum = 0;
    for (int corner = 0; corner < 1 << axes; corner++) {
        int3 step = ((int3)corner >> (int3)(0, 1, 2)) & 1;
        float3 weights = IF(step != 0, fraction, 1.0f - fraction);
        uint4 raw = __simtlab_fetch(descriptor, axes, addressing, add_sat(first, step));
        sum += weights.x * weights.y * weights.z * __simtlab_decode(descriptor, raw);
    }
    return sum;
}

float4 __simtlab_read_float(global uchar *image, int axes, int sampler, float3 at) {
    int16 descriptor = DESCRIPTOR(image);
    float3 place = __simtlab_unnormalize(descriptor, axes, sampler, at);
    if (sampler & CLK_FILTER_LINEAR)
        return __simtlab_interpolate(descriptor, axes, ADDRESSING(sampler), place);
    int3 nearest = convert_int3_rtn(place);
    uint4 raw = __simtlab_fetch(descriptor, axes, ADDRESSING(sampler), nearest);
    return __simtlab_decode(descriptor, raw);
}

uint4 __simtlab_saturate(int4 value, uint4 masks) {
    int4 largest = as_int4(masks >> 1);
    return as_uint4(clamp(value, ~largest, largest));
}

void __simtlab_write(global uchar *image, int3 at, uint4 color) {
    int16 descriptor = DESCRIPTOR(image);
    __simtlab_store_raw(descriptor, at, min(color, MASKS(descriptor)));
}

void __simtlab_write(global uchar *image, int3 at, int4 color) {
    int16 descriptor = DESCRIPTOR(image);
    __simtlab_store_raw(descriptor, at, __simtlab_saturate(color, MASKS(descriptor)));
}

void __simtlab_write(global uchar *image, int3 at, float4 color) {
    int16 descriptor = DESCRIPTOR(image);
    uint4 masks = MASKS(descriptor);
    uint4 raw;
    if (CHANNEL_TYPE(descriptor) == CLK_FLOAT)
        raw = as_uint4(color);
    else if (CHANNEL_TYPE(descriptor) == CLK_HALF_FLOAT)
        raw = convert_uint4(as_ushort4(convert_half4(color)));
    else if (IS_SIGNED(descriptor))
        raw = __simtlab_saturate(convert_int4_sat_rte(color * convert_float4(masks >> 1)), masks);
    else
        raw = min(convert_uint4_sat_rte(color * convert_float4(masks)), masks);
    __simtlab_store_raw(descriptor, at, raw);
}

// Intel's block functions take the bytes of a row as they are, whatever the format. A read past an
// edge repeats the nearest word, and a write there is dropped.
uint __simtlab_block_read(global uchar *image, int2 at) {
    int16 descriptor = DESCRIPTOR(image);
    int2 size = SIZE(descriptor).xy * (int2)(PIXEL_BYTES(descriptor), 1);
    at = clamp(at + (int2)(4 * get_sub_group_local_id(), 0), (int2)0, size - (int2)(4, 1));
    size_t row = __simtlab_pixel_offset(descriptor, (int3)(0, at.y, 0));
    return as_uint(vload4(0, PIXELS(descriptor) + row + at.x));
}

void __simtlab_block_write(global uchar *image, int2 at, uint word) {
    int16 descriptor = DESCRIPTOR(image);
    int2 size = SIZE(descriptor).xy * (int2)(PIXEL_BYTES(descriptor), 1);
    at.x += 4 * get_sub_group_local_id();
    size_t row = __simtlab_pixel_offset(descriptor, (int3)(0, at.y, 0));
    if (all(at >= 0 & at <= size - (int2)(4, 1)))
        vstore4(as_uchar4(word), 0, PIXELS(descriptor) + row + at.x);
}
