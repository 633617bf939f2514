"""A pyopencl host. Expected values come from numpy and from the specification."""

import os
import threading
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array
from numpy.testing import assert_allclose, assert_array_equal, assert_raises_regex
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.reduction import ReductionKernel
from pyopencl.scan import InclusiveScanKernel

from tests.support.hosts import serve_cases

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
random = np.random.default_rng(1)
FLAGS = cl.mem_flags
STATUS = cl.command_execution_status
FLOATS = random.random(3000, np.float32)
INTEGERS = random.integers(-99, 99, 3000, np.int32)


def kernel(source):
    (only,) = cl.Program(context, source).build().all_kernels()
    return only


def upload(array, flags=0):
    return cl.Buffer(context, flags | FLAGS.COPY_HOST_PTR, hostbuf=array)


def download(buffer, dtype=np.int32):
    content = np.empty(buffer.size, np.uint8)
    cl.enqueue_copy(queue, content, buffer)
    return content.view(dtype)


def doubler():
    return kernel("kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }")


def case_arrays():
    floats = cl.array.to_device(queue, FLOATS)
    assert_allclose((floats * 3 + floats / 2).get(), FLOATS * 3 + FLOATS / 2, rtol=1e-6)
    assert_array_equal(cl.array.arange(queue, 70, dtype=np.int64)[3:9].get(), range(3, 9))


def case_elementwise():
    shift = ElementwiseKernel(context, "int *a, int by", "a[i] += by * i", "shift")
    integers = cl.array.to_device(queue, INTEGERS)
    shift(integers, 3)
    assert_array_equal(integers.get(), INTEGERS + 3 * np.arange(INTEGERS.size))


def case_reduction():
    squares = ReductionKernel(context, np.int64, "0", "a + b", "x[i] * x[i]", "int *x", "squares")
    assert squares(cl.array.to_device(queue, INTEGERS)).get() == (INTEGERS**2).sum()


def case_scan():
    scan = InclusiveScanKernel(context, np.int32, "a + b", neutral="0")
    assert_array_equal(scan(cl.array.to_device(queue, INTEGERS)).get(), np.cumsum(INTEGERS))


def case_arguments_and_offsets():
    source = """
        typedef struct { char small; long large; } Pair;
        kernel void mixed(global long *out, global int *absent, Pair pair, int3 v, local int *t) {
            t[get_local_id(0)] = v.z;
            out[get_global_id(0)] = pair.small + pair.large + t[get_local_id(0)] + (absent == 0);
        }"""
    pair = np.array((2, 1 << 40), np.dtype("i1,i8", align=True))[()]
    out, vector = upload(np.zeros(6, np.int64)), cl.cltypes.make_int3(0, 0, 30)
    arguments = out, None, pair, vector, cl.LocalMemory(8)
    kernel(source)(queue, (4,), (2,), *arguments, global_offset=(2,))
    assert_array_equal(download(out, np.int64), [0, 0, *[(1 << 40) + 33] * 4])


def case_kernel_queries():
    source = """kernel __attribute__((reqd_work_group_size(8, 2, 1), vec_type_hint(int4)))
        void asked(constant uint4 *restrict table, global int *out, write_only image2d_t image) {
            local int tile[16];
            *out = tile[1] = 0;
        }"""
    asked = cl.Program(context, source).build("-cl-kernel-arg-info").asked
    info, group, (device,) = cl.kernel_arg_info, cl.kernel_work_group_info, context.devices
    assert [asked.get_arg_info(0, q) for q in (info.NAME, info.TYPE_NAME)] == ["table", "uint4*"]
    assert asked.get_arg_info(0, info.ADDRESS_QUALIFIER) == cl.kernel_arg_address_qualifier.CONSTANT
    qualifiers = cl.kernel_arg_type_qualifier
    assert asked.get_arg_info(0, info.TYPE_QUALIFIER) == qualifiers.CONST | qualifiers.RESTRICT
    assert asked.get_arg_info(2, info.ACCESS_QUALIFIER) == cl.kernel_arg_access_qualifier.WRITE_ONLY
    assert asked.get_work_group_info(group.COMPILE_WORK_GROUP_SIZE, device) == [8, 2, 1]
    assert asked.attributes == "reqd_work_group_size(8,2,1) vec_type_hint(int4)"
    assert asked.get_work_group_info(group.LOCAL_MEM_SIZE, device) == 64


def case_type_names_are_clangs():
    source = """enum E { A }; typedef int row[4];
        kernel void named(enum E e, global enum E *p, global int (*q)[2][3], global int r[][4],
                          global row *s) {}"""
    named = cl.Program(context, source).build("-cl-kernel-arg-info").named
    names = [named.get_arg_info(index, cl.kernel_arg_info.TYPE_NAME) for index in range(5)]
    assert names == ["enum E", "enum E*", "int[2][3]*", "int[4]*", "row*"]


def case_sub_buffers_copies_and_fills():
    expected = np.arange(128, dtype=np.int32)
    whole = upload(expected)
    part = whole.get_sub_region(128, 64)
    doubler()(queue, (16,), None, part)
    expected[32:48] *= 2
    cl.enqueue_copy(queue, whole, part, byte_count=8, src_offset=4, dst_offset=400)
    expected[100:102] = expected[33:35]
    cl.enqueue_fill_buffer(queue, part, np.int64(5), 8, 16)
    expected[34:38] = 5, 0, 5, 0
    assert_array_equal(download(whole), expected)


def case_rectangles():
    cube, target = random.integers(1, 255, (4, 5, 6), np.uint8), np.zeros((3, 4, 9), np.uint8)
    shape = {"region": (3, 2, 2), "buffer_pitches": (6, 30), "host_pitches": (9, 36)}
    buffer = upload(cube)
    cl.enqueue_copy(queue, target, buffer, buffer_origin=(2, 3, 1), host_origin=(5, 1, 0), **shape)
    expected = np.zeros_like(target)
    expected[0:2, 1:3, 5:8] = cube[1:3, 3:5, 2:5]
    assert_array_equal(target, expected)
    cl.enqueue_copy(queue, buffer, target, buffer_origin=(0, 0, 2), host_origin=(4, 1, 0), **shape)
    cube[2:4, 0:2, 0:3] = target[0:2, 1:3, 4:7]
    assert_array_equal(download(buffer, np.uint8), cube.ravel())


def case_maps():
    buffer = upload(np.arange(8, dtype=np.int32))
    both = cl.map_flags.READ | cl.map_flags.WRITE
    window, _ = cl.enqueue_map_buffer(queue, buffer, both, 8, 3, np.int32)
    assert_array_equal(window, [2, 3, 4])
    window[1] = 50
    window.base.release()
    doubler()(queue, (8,), None, buffer)
    assert_array_equal(download(buffer), [0, 2, 4, 100, 8, 10, 12, 14])


def case_use_host_ptr():
    array = np.arange(8, dtype=np.int32)
    buffer = cl.Buffer(context, FLAGS.USE_HOST_PTR, hostbuf=array)
    window, _ = cl.enqueue_map_buffer(queue, buffer, cl.map_flags.WRITE, 0, 8, np.int32)
    assert window.ctypes.data == array.ctypes.data
    window[0] = 9
    window.base.release()
    doubler()(queue, (4,), None, buffer).wait()
    assert_array_equal(array, [18, 2, 4, 6, 4, 5, 6, 7])


def case_binaries_and_includes_from_the_hosts_folder():
    Path("elsewhere").mkdir()
    os.chdir("elsewhere")
    Path("answer.h").write_text("#define ANSWER (40 + EXTRA)")
    source = '#include "answer.h"\nkernel void answer(global int *a) { *a = ANSWER; }'
    binaries = cl.Program(context, source).build("-D EXTRA=2").binaries
    Path("answer.h").unlink()
    out = upload(np.zeros(1, np.int32))
    cl.Program(context, context.devices, binaries).build().answer(queue, (1,), None, out)
    assert download(out)[0] == 42


def case_compile_and_link():
    header = [("cube.h", cl.Program(context, "int cube(int);"))]
    main = '#include "cube.h"\nkernel void linked(global int *a) { *a = cube(*a) + N; }'
    main = cl.Program(context, main).compile("-D N=0", headers=header)
    helper = cl.Program(context, "int cube(int x) { return x * x * N; }").compile("-D N=3")
    library = cl.link_program(context, [helper], "-create-library")
    out = upload(np.int32([3]))
    cl.link_program(context, [main, library]).linked(queue, (1,), None, out)
    assert download(out)[0] == 27


def case_user_events_hold_commands_back():
    buffer, gate, twice = upload(np.int32([1])), cl.UserEvent(context), doubler()
    held = twice(queue, (1,), None, buffer, wait_for=[gate])
    twice.set_arg(0, other := upload(np.int32([7])))  # Too late to matter
    behind = cl.enqueue_marker(queue)
    called = threading.Event()
    held.set_callback(STATUS.COMPLETE, lambda status: called.set())
    assert held.command_execution_status == behind.command_execution_status == STATUS.QUEUED
    gate.set_status(STATUS.COMPLETE)
    assert called.wait(60)
    assert [download(buffer)[0], download(other)[0]] == [2, 7]


def case_out_of_order_queues():
    properties = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    loose, gate = cl.CommandQueue(context, properties=properties), cl.UserEvent(context)
    buffer, twice = upload(np.int32([1])), doubler()
    twice(loose, (1,), None, buffer, wait_for=[gate])
    cl.enqueue_copy(loose, buffer, np.int32([10]))  # It overtakes.
    cl.enqueue_barrier(loose)
    last = twice(loose, (1,), None, buffer)
    assert last.command_execution_status == STATUS.QUEUED
    gate.set_status(STATUS.COMPLETE)
    loose.finish()
    assert download(buffer)[0] == 40


def case_images_and_samplers():
    source = """kernel void halfway(read_only image2d_t in, sampler_t s, write_only image2d_t out) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(out, at, read_imagef(in, s, convert_float2(at) + (float2)(1.0f, 0.5f)));
    }"""
    padded = random.random((3, 7, 4), np.float32)
    format = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    flags = FLAGS.READ_ONLY | FLAGS.USE_HOST_PTR
    first = cl.create_image(context, flags, format, (5, 3), padded.strides[:1], padded)
    second = cl.create_image(context, FLAGS.WRITE_ONLY, format, (4, 3))
    sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.LINEAR)
    kernel(source)(queue, (4, 3), None, first, sampler, second)
    result = np.empty((3, 4, 4), np.float32)
    cl.enqueue_copy(queue, result, second, origin=(0, 0), region=(4, 3))
    assert_allclose(result, (padded[:, :4] + padded[:, 1:5]) / 2, rtol=1e-6)


def case_image_transfers():
    format = cl.ImageFormat(cl.channel_order.BGRA, cl.channel_type.UNORM_INT8)
    expected = random.integers(0, 255, (3, 4, 5, 4), np.uint8)
    image = cl.create_image(context, FLAGS.READ_WRITE, format, (5, 4, 3))
    cl.enqueue_copy(queue, image, upload(expected), offset=0, origin=(0, 0, 0), region=(5, 4, 3))
    cl.enqueue_fill_image(queue, image, np.float32([2, 0.2, -1, 1]), (1, 2, 0), (2, 1, 2))
    expected[0:2, 2, 1:3] = 0, 51, 255, 255
    cl.enqueue_copy(queue, image, image, src_origin=(0, 0, 0), dest_origin=(3, 1, 2), region=(2, 3))
    expected[2, 1:4, 3:5] = expected[0, 0:3, 0:2]
    arguments = cl.map_flags.READ, (0, 0, 0), (5, 4, 3), expected.shape, np.uint8
    window, _, row_pitch, slice_pitch = cl.enqueue_map_image(queue, image, *arguments)
    assert (row_pitch, slice_pitch) == (20, 80)
    assert_array_equal(window, expected)


def case_profiling():
    timed = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    twice, buffer = doubler(), upload(INTEGERS)
    first, second = (twice(timed, (8,), None, buffer).profile for _ in range(2))
    assert first.queued <= first.submit <= first.start < first.end <= second.start


def _branch_on(name, buffer, index):
    """The checker speaks of the kernel `name` if buffer[index] was never written."""
    source = f"kernel void {name}(global int *a, global int *b) {{ if (a[{index}]) *b = 1; }}"
    kernel(source)(queue, (1,), None, buffer, upload(np.int32([0])))


def case_definedness():
    buffer = cl.Buffer(context, 0, 256)
    _branch_on("undefined_at_first", buffer, 0)
    part = buffer.get_sub_region(128, 128)
    kernel("kernel void put(global int *a) { a[1] = 1; }")(queue, (1,), None, part)
    _branch_on("by_a_kernel", buffer, 33)
    _branch_on("undefined_beside_that", part, 2)
    cl.enqueue_copy(queue, buffer, np.int32([1]), dst_offset=4)
    _branch_on("by_a_write", buffer, 1)
    cl.enqueue_fill_buffer(queue, buffer, np.int32(1), 8, 4)
    _branch_on("by_a_fill", buffer, 2)
    cl.enqueue_map_buffer(queue, buffer, cl.map_flags.WRITE, 12, 1, np.int32)[0].base.release()
    _branch_on("by_a_map", buffer, 3)
    cl.enqueue_map_buffer(queue, buffer, cl.map_flags.READ, 16, 1, np.int32)[0].base.release()
    _branch_on("undefined_after_a_map_for_reading", buffer, 4)
    copy = upload(np.zeros(64, np.int32))
    cl.enqueue_copy(queue, copy, buffer)
    _branch_on("by_a_copy", copy, 3)
    _branch_on("undefined_in_a_copy", copy, 4)


def case_a_later_standard():
    source = """global int total = 40;
        global int *global where = &total;
        kernel void version(global int *a) { a[0] = __OPENCL_C_VERSION__; a[1] = ++*where; }
        kernel void uneven(global int *a) { a[get_global_id(0)] = get_local_size(0); }"""
    buffer = upload(np.zeros(5, np.int32))
    first, second = (cl.Program(context, source).build("-cl-std=CL2.0") for _ in range(2))
    for program in (first, second, first):
        cl.Kernel(program, "version")(queue, (1,), None, buffer)
    assert_array_equal(download(buffer)[:2], [200, 42])
    first.uneven(queue, (5,), (3,), buffer)
    assert_array_equal(download(buffer), [3, 3, 3, 2, 2])


def case_sub_groups():
    source = """kernel void warps(global ulong *a) {
        a[0] = get_max_sub_group_size(), a[1] = get_num_sub_groups();
    }"""
    warps, out = cl.Program(context, source).build("-cl-std=CL3.0").warps, upload(np.zeros(2))
    warps(queue, (5, 7), (5, 7), out)
    info, (device,) = cl.kernel_sub_group_info, context.devices
    queries = info.MAX_SUB_GROUP_SIZE_FOR_NDRANGE, info.SUB_GROUP_COUNT_FOR_NDRANGE
    said = [warps.get_sub_group_info(device, query, (5, 7)) for query in queries]
    assert_array_equal(download(out, np.int64), said)


def case_a_linked_list_in_svm():
    source = """typedef struct Node { global struct Node *next; long value; } Node;
        kernel void walk(global Node *node) {
            global Node *head = node;
            for (; node->next; node = node->next) head->value += node->next->value;
            node->next = head;
        }"""
    nodes = [cl.SVM(cl.csvm_empty(context, 2, np.int64)) for _ in range(3)]
    for node, after, value in zip(nodes, [*nodes[1:], None], (1, 20, 300), strict=True):
        with node.map_rw(queue) as fields:
            fields[:] = after.svm_ptr if after else 0, value
    cl.Program(context, source).build("-cl-std=CL2.0").walk(queue, (1,), None, nodes[0]).wait()
    assert nodes[0].mem[1] == 1  # Coarse-grained memory needs a map.
    with nodes[0].map_ro(queue) as head, nodes[2].map_ro(queue) as tail:
        assert (head[1], tail[0]) == (321, nodes[0].svm_ptr)


def case_a_required_group_size():
    pairs = kernel("kernel __attribute__((reqd_work_group_size(2, 1, 1))) void pairs() {}")
    pairs(queue, (4,), (2,))
    with assert_raises_regex(cl.Error, "INVALID_WORK_GROUP_SIZE"):
        pairs(queue, (4,), (4,))


def case_read_only_buffers():
    buffer = upload(np.int32([3]), FLAGS.READ_ONLY)
    kernel("kernel void scribble(global int *a) { *a = 7; }")(queue, (1,), None, buffer)
    assert download(buffer)[0] == 7


def case_aliases():
    source = """kernel void aliases(write_only image2d_t a, write_only image2d_t b,
            global int *whole, global int *part, write_only image1d_buffer_t row) {
        write_imagei(a, (int2)(0, 0), 1);
        write_imagei(b, (int2)(1, 1), 2);
        whole[32] = 3;
        part[1] = part[0] + 1;
        write_imagei(row, 2, 5);
    }"""
    format = cl.ImageFormat(cl.channel_order.R, cl.channel_type.SIGNED_INT32)
    padded, whole = np.zeros((2, 3), np.int32), upload(np.zeros(40, np.int32))
    image = cl.create_image(context, FLAGS.USE_HOST_PTR, format, (2, 2), (12,), padded)
    row = cl.create_image(context, 0, format, (8,), buffer=whole)
    kernel(source)(queue, (1,), None, image, image, whole, whole.get_sub_region(128, 32), row)
    assert_array_equal(download(whole)[[2, 32, 33]], [5, 3, 4])
    assert_array_equal(padded, [[1, 0, 0], [0, 2, 0]])


def case_a_partly_written_result():
    out = cl.Buffer(context, 0, 40)
    kernel("kernel void most(global int *out) { out[get_global_id(0)] = 1; }")(
        queue, (8,), None, out
    )
    download(out)


def case_a_launch_while_mapped():
    buffer = upload(np.int32([3]))
    window, _ = cl.enqueue_map_buffer(queue, buffer, cl.map_flags.WRITE, 0, 1, np.int32)
    doubler()(queue, (1,), None, buffer.get_sub_region(0, 4))
    window.base.release()


serve_cases(globals())
