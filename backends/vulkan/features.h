/* What a device may have or lack. */
#ifndef BACKENDS_VULKAN_FEATURES_H
#define BACKENDS_VULKAN_FEATURES_H

/* X(feature, its name). A kernel that needs one of those before F32_ADD is refused without it. */
#define FEATURES(X)                                                                                                    \
  X(INT8, "shaderInt8")                                                                                                \
  X(INT16, "shaderInt16")                                                                                              \
  X(FLOAT64, "shaderFloat64")                                                                                          \
  X(ACCESS8, "storageBuffer8BitAccess")                                                                                \
  X(ACCESS16, "storageBuffer16BitAccess")                                                                              \
  X(ATOMICS64, "shaderBufferInt64Atomics")                                                                             \
  X(SHARED_ATOMICS64, "shaderSharedInt64Atomics")                                                                      \
  X(F32_ADD, "shaderBufferFloat32AtomicAdd")                                                                           \
  X(F64_ADD, "shaderBufferFloat64AtomicAdd")                                                                           \
  X(SUBGROUPS, "subgroup arithmetic")                                                                                  \
  X(SPECIALS32, "shaderSignedZeroInfNanPreserveFloat32")                                                               \
  X(SPECIALS64, "shaderSignedZeroInfNanPreserveFloat64")                                                               \
  X(SUBNORMALS32, "shaderDenormPreserveFloat32")                                                                       \
  X(SUBNORMALS64, "shaderDenormPreserveFloat64")                                                                       \
  X(ENDLESS_LOOPS, "loops that are surely not cut short")

typedef enum feature {
#define ENUMERATE(feature, name) FEATURE_##feature,
  FEATURES(ENUMERATE)
#undef ENUMERATE
      FEATURE_COUNT
} feature;

typedef unsigned feature_set;
#define FEATURE(name) (1U << FEATURE_##name)

static inline const char *feature_name(feature which) {
#define NAME(feature, name) name,
  static const char *const names[] = {FEATURES(NAME)};
#undef NAME
  return names[which];
}

#endif
