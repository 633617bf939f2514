// The runtime's error codes, as ERROR(name, number, words). Programs print all three.
#pragma once
#define __CUDA_ERRORS(ERROR)                                                                      \
    ERROR(cudaSuccess, 0, "no error")                                                             \
    ERROR(cudaErrorInvalidValue, 1, "invalid argument")                                           \
    ERROR(cudaErrorMemoryAllocation, 2, "out of memory")                                          \
    ERROR(cudaErrorInitializationError, 3, "initialization error")                                \
    ERROR(cudaErrorInvalidConfiguration, 9, "invalid configuration argument")                     \
    ERROR(cudaErrorInvalidPitchValue, 12, "invalid pitch argument")                               \
    ERROR(cudaErrorInvalidSymbol, 13, "invalid device symbol")                                    \
    ERROR(cudaErrorInvalidDevicePointer, 17, "invalid device pointer")                            \
    ERROR(cudaErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy")               \
    ERROR(cudaErrorInsufficientDriver, 35, "the driver is too old")                               \
    ERROR(cudaErrorInvalidDeviceFunction, 98, "invalid device function")                          \
    ERROR(cudaErrorNoDevice, 100, "there is no device")                                           \
    ERROR(cudaErrorInvalidDevice, 101, "invalid device ordinal")                                  \
    ERROR(cudaErrorInvalidResourceHandle, 400, "invalid resource handle")                         \
    ERROR(cudaErrorNotReady, 600, "device not ready")                                             \
    ERROR(cudaErrorIllegalAddress, 700, "an illegal memory access was encountered")               \
    ERROR(cudaErrorLaunchOutOfResources, 701, "too many resources requested for launch")          \
    ERROR(cudaErrorAssert, 710, "device-side assert triggered")                                   \
    ERROR(cudaErrorHostMemoryAlreadyRegistered, 712, "the memory is registered already")          \
    ERROR(cudaErrorHostMemoryNotRegistered, 713, "the memory is not registered")                  \
    ERROR(cudaErrorMisalignedAddress, 716, "misaligned address")                                  \
    ERROR(cudaErrorLaunchFailure, 719, "unspecified launch failure")                              \
    ERROR(cudaErrorNotSupported, 801, "operation not supported")                                  \
    ERROR(cudaErrorUnknown, 999, "unknown error")
