"""Names that a C++ compiler has mangled."""

import functools
import re
import shutil


@functools.lru_cache(maxsize=4096)
def readable_name(kernel: str) -> str:
    """SYCL names a kernel by a mangled type. This gives the type's own name, without its scope."""
    if not kernel.startswith("_ZTS") or not shutil.which("c++filt"):
        return kernel
    import subprocess  # Every run loads this module, and few have SYCL.

    name = subprocess.run(["c++filt"], input=kernel, capture_output=True, text=True).stdout.strip()
    while (plainer := re.sub(r"<[^<>]*>|\([^()]*\)| const\b", "", name)) != name:
        name = plainer
    scopes = name.removeprefix("typeinfo name for ").split("::")
    named = [scope for scope in scopes if not scope.startswith(("{", "operator"))] or [kernel]
    return named[-1] + "::lambda" * scopes[-1].startswith("{")
