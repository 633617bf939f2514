"""A plugin for pyopencl's tests, whose scans and sorts otherwise go up to 8 million elements."""


def pytest_collection_modifyitems(items):
    for item in items:
        if hasattr(item.module, "scan_test_counts"):
            item.module.scan_test_counts[:] = [10, 257, 4101]
