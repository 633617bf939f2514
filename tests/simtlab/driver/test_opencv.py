from tests.support.hosts import case_names, launches_in, require_opencl, run_cases

# OpenCV falls back on the CPU in silence, so each case has to be seen launching its kernel.
KERNELS = {
    "integral": "integral_sum_rows",
    "absdiff": "KF",
    "cvt_color": "RGB2HSV",
    "threshold": "threshold",
    "transpose": "transpose",
    "blur": "boxFilter",
    "median_blur": "medianFilter3",
    "sobel": "col_filter",
    "erode": "morph",
    "resize": "resizeLN",
    "pyr_down": "pyrDown",
    "equalize_hist": "calculate_histogram",
    "sum": "reduce",
    "min_max_loc": "minmaxloc",
    "gemm": "gemm",
    "dft": "fft_multi_radix_cols",
}


def test_opencv_matches_its_own_cpu_code_with_no_findings(tmp_path):
    require_opencl()  # Unlike pyopencl, OpenCV brings no loader of its own.
    done, cases = run_cases("with_opencv.py", tmp_path)
    assert list(cases) == case_names("with_opencv.py") == list(KERNELS)
    assert {name: case.stderr for name, case in cases.items() if not case.passed} == {}
    assert set(KERNELS.values()) <= launches_in(done.stderr).keys()
    assert done.returncode == 0, done.stderr
    assert "simtlab: error" not in done.stderr
