/* GLSL to SPIR-V, through glslang. */
#ifndef BACKENDS_VULKAN_SPIRV_H
#define BACKENDS_VULKAN_SPIRV_H

#include "sfg/base/hash.h"
#include "sfg/base/text.h"

/* Of all but a shader's own text that its SPIR-V depends on. */
digest spirv_identity(void);

/* `source` is a shader's. The caller frees the words. Fails as `scratch` does. */
uint32_t *compile_to_spirv(arena *scratch, const char *source, size_t *bytes);

#endif
