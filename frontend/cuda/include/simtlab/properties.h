// What a program can ask of the device: NUMBER(type, member of cudaDeviceProp, attribute), and
// SIZES(member, attribute) for three ints. The driver answers by the member's name.
#pragma once
#define __CUDA_PROPERTIES(NUMBER, SIZES)                                                          \
    NUMBER(int, major, ComputeCapabilityMajor)                                                    \
    NUMBER(int, minor, ComputeCapabilityMinor)                                                    \
    NUMBER(int, multiProcessorCount, MultiProcessorCount)                                         \
    NUMBER(int, warpSize, WarpSize)                                                               \
    NUMBER(int, maxThreadsPerBlock, MaxThreadsPerBlock)                                           \
    NUMBER(int, maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor)                         \
    NUMBER(int, maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor)                           \
    SIZES(maxThreadsDim, MaxBlockDim)                                                             \
    SIZES(maxGridSize, MaxGridDim)                                                                \
    NUMBER(int, regsPerBlock, MaxRegistersPerBlock)                                               \
    NUMBER(int, regsPerMultiprocessor, MaxRegistersPerMultiprocessor)                             \
    NUMBER(size_t, totalGlobalMem, TotalGlobalMemory)                                             \
    NUMBER(size_t, totalConstMem, TotalConstantMemory)                                            \
    NUMBER(size_t, sharedMemPerBlock, MaxSharedMemoryPerBlock)                                    \
    NUMBER(size_t, sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin)                          \
    NUMBER(size_t, sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor)                  \
    NUMBER(size_t, reservedSharedMemPerBlock, ReservedSharedMemoryPerBlock)                       \
    NUMBER(size_t, memPitch, MaxPitch)                                                            \
    NUMBER(size_t, textureAlignment, TextureAlignment)                                            \
    NUMBER(size_t, surfaceAlignment, SurfaceAlignment)                                            \
    NUMBER(int, maxTexture1D, MaxTexture1DWidth)                                                  \
    SIZES(maxTexture2D, MaxTexture2D)                                                             \
    SIZES(maxTexture3D, MaxTexture3D)                                                             \
    NUMBER(int, persistingL2CacheMaxSize, MaxPersistingL2CacheSize)                               \
    NUMBER(int, computePreemptionSupported, ComputePreemptionSupported)                           \
    NUMBER(int, l2CacheSize, L2CacheSize)                                                         \
    NUMBER(int, clockRate, ClockRate)                                                             \
    NUMBER(int, memoryClockRate, MemoryClockRate)                                                 \
    NUMBER(int, memoryBusWidth, GlobalMemoryBusWidth)                                             \
    NUMBER(int, deviceOverlap, GpuOverlap)                                                        \
    NUMBER(int, asyncEngineCount, AsyncEngineCount)                                               \
    NUMBER(int, concurrentKernels, ConcurrentKernels)                                             \
    NUMBER(int, canMapHostMemory, CanMapHostMemory)                                               \
    NUMBER(int, unifiedAddressing, UnifiedAddressing)                                             \
    NUMBER(int, managedMemory, ManagedMemory)                                                     \
    NUMBER(int, concurrentManagedAccess, ConcurrentManagedAccess)                                 \
    NUMBER(int, pageableMemoryAccess, PageableMemoryAccess)                                       \
    NUMBER(int, cooperativeLaunch, CooperativeLaunch)                                             \
    NUMBER(int, streamPrioritiesSupported, StreamPrioritiesSupported)                             \
    NUMBER(int, kernelExecTimeoutEnabled, KernelExecTimeout)                                      \
    NUMBER(int, integrated, Integrated)                                                           \
    NUMBER(int, isMultiGpuBoard, IsMultiGpuBoard)                                                 \
    NUMBER(int, computeMode, ComputeMode)                                                         \
    NUMBER(int, ECCEnabled, EccEnabled)                                                           \
    NUMBER(int, tccDriver, TccDriver)                                                             \
    NUMBER(int, pciBusID, PciBusId)                                                               \
    NUMBER(int, pciDeviceID, PciDeviceId)                                                         \
    NUMBER(int, pciDomainID, PciDomainId)
