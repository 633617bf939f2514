// simtlab's CUDA headers. Every .cu file starts with this one, whether it includes it or not.
//
// A device function that is only declared is one that llvm/calls.py knows: by its name in
// C's math library, or by an `asm` label that names an OpenCL built-in or an instruction of the IR.
#pragma once
#include <simtlab/hide_macros.h>
#include <cuda_runtime_api.h>

#ifdef __cplusplus
#include <simtlab/typed_api.h>
#endif

#ifdef __CUDA__
#include <simtlab/math.h>
// The C and C++ libraries come second, so that they find the device's overloads.
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <cmath>
#include <cstdlib>
#include <new>
#include <utility>

#include <simtlab/atomics.h>
#include <simtlab/intrinsics.h>
#include <simtlab/threads.h>
#endif

#include <simtlab/restore_macros.h>
