"""The capabilities that a module may declare. Any other could change what its code means."""

CAPABILITIES = frozenset({
    "Addresses", "Linkage", "Kernel", "GenericPointer", "Vector16", "BitInstructions",
    "Int8", "Int16", "Int64", "Float16", "Float16Buffer", "Float64",
    "DenormPreserve", "SignedZeroInfNanPreserve", "RoundingModeRTE",
    "Matrix", "Shader",  # A translator declares them for the instructions on bits.
    # Images
    "ImageBasic", "ImageReadWrite", "LiteralSampler", "Sampled1D", "Image1D", "SampledBuffer",
    "ImageBuffer",
    # Atomics
    "Int64Atomics", "AtomicFloat16AddEXT", "AtomicFloat32AddEXT", "AtomicFloat64AddEXT",
    "AtomicFloat16MinMaxEXT", "AtomicFloat32MinMaxEXT", "AtomicFloat64MinMaxEXT",
    # Groups
    "Groups", "SubgroupDispatch", "GroupNonUniform", "GroupNonUniformVote",
    "GroupNonUniformArithmetic", "GroupNonUniformBallot", "GroupNonUniformShuffle",
    "GroupNonUniformShuffleRelative", "GroupNonUniformClustered", "GroupUniformArithmeticKHR",
    "SubgroupShuffleINTEL", "SubgroupBufferBlockIOINTEL",
    # Integer dot products
    "DotProduct", "DotProductInputAll", "DotProductInput4x8Bit", "DotProductInput4x8BitPacked",
    # Hints and permissions, which a device may ignore
    "ExpectAssumeKHR", "OptNoneINTEL", "MemoryAccessAliasingINTEL", "FPFastMathModeINTEL",
    "UnstructuredLoopControlsINTEL", "FPGALoopControlsINTEL", "KernelAttributesINTEL",
    "USMStorageClassesINTEL", "RuntimeAlignedAttributeINTEL", "DebugInfoModuleINTEL",
    # Newer than grammar.toml: GlobalVariableDecorationsINTEL, FPMaxErrorINTEL,
    # GlobalVariableHostAccessINTEL and CacheControlsINTEL
    "6146", "6169", "6187", "6441",
})  # fmt: skip
