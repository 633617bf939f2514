// Tensors of 3, 4 or 5 dimensions: where their elements are, what they hold, and who visits which.

// The axes are batch and channel, then width; or height and width; or depth, height and width.
// Strides count elements and may be anything, so channels may come first or last in memory, and
// a tensor may be a window into a larger one. Entries beyond the rank are ignored.
typedef struct {
    int rank;
    int start;  // Where the first element is
    int size[5];
    int stride[5];
} Layout;

// The kernels treat every tensor as having all five axes.
enum { BATCH, CHANNEL, DEPTH, HEIGHT, WIDTH, AXES };

typedef struct {
    int on[AXES];
} Place;

// Gives a tensor the axes that it lacks, each with a size of 1. Any axis of size 1 gets a stride
// of 0, so that its one element answers for every index: that is all there is to broadcasting.
Layout with_all_axes(Layout given) {
    Layout full = {AXES, given.start};
    for (int axis = 0; axis < AXES; axis++) {
        int own = axis < DEPTH ? axis : axis - (AXES - given.rank);
        bool is_missing = axis >= DEPTH && own < DEPTH;
        full.size[axis] = is_missing ? 1 : given.size[own];
        full.stride[axis] = full.size[axis] == 1 ? 0 : given.stride[own];
    }
    return full;
}

// The index in memory of the element at (d, h, w), in the batch and channel of `place`
int locate(const Layout *layout, const Place *place, int d, int h, int w) {
    const int *stride = layout->stride;
    return layout->start + place->on[BATCH] * stride[BATCH] + place->on[CHANNEL] * stride[CHANNEL]
           + d * stride[DEPTH] + h * stride[HEIGHT] + w * stride[WIDTH];
}

int index_of(const Layout *layout, const Place *place) {
    return locate(layout, place, place->on[DEPTH], place->on[HEIGHT], place->on[WIDTH]);
}

// The even split. With the elements counted in the order of the axes, each work-item takes one
// unbroken run of them. What does not divide evenly goes to the first work-items, one element each.
// Gives the length of this work-item's run, and sets `first` to where it starts.
int my_share(const Layout *layout, Place *first) {
    int elements = 1;
    for (int axis = 0; axis < AXES; axis++)
        elements *= layout->size[axis];
    if (elements == 0)
        return 0;

    int me = get_global_id(0), everyone = get_global_size(0);
    int each = elements / everyone, spare = elements % everyone;
    int before = me * each + min(me, spare);
    for (int axis = WIDTH; axis >= BATCH; axis--) {
        first->on[axis] = before % layout->size[axis];
        before /= layout->size[axis];
    }
    return me < spare ? each + 1 : each;
}

// Moves to the next element as an odometer does, with no division.
void advance(const Layout *layout, Place *place) {
    for (int axis = WIDTH; axis >= BATCH; axis--) {
        if (++place->on[axis] < layout->size[axis])
            return;
        place->on[axis] = 0;
    }
}

// Elements are float, half, char or uchar in memory, and float in arithmetic. Storing rounds to
// the nearest value, and 8 bits saturate. vload_half and vstore_half need no half arithmetic.
#define LOAD_float(data, i) (data)[i]
#define LOAD_half(data, i) vload_half(i, data)
#define LOAD_char(data, i) convert_float((data)[i])
#define LOAD_uchar(data, i) convert_float((data)[i])
#define STORE_float(data, i, value) (data)[i] = (value)
#define STORE_half(data, i, value) vstore_half_rte(value, i, data)
#define STORE_char(data, i, value) (data)[i] = convert_char_sat_rte(value)
#define STORE_uchar(data, i, value) (data)[i] = convert_uchar_sat_rte(value)

// Pasting in a second macro lets `type` be a macro itself, such as IN_TYPE.
#define PASTE(a, b) a##b
#define LOAD(type, data, i) PASTE(LOAD_, type)(data, i)
#define STORE(type, data, i, value) PASTE(STORE_, type)(data, i, value)

#ifndef IN_TYPE
#define IN_TYPE float
#endif
#ifndef OUT_TYPE
#define OUT_TYPE float
#endif
