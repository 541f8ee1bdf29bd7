/* GLSL to SPIR-V, through glslang. */
#ifndef BACKENDS_VULKAN_SPIRV_H
#define BACKENDS_VULKAN_SPIRV_H

#include "backends/vulkan/shader.h"
#include "sfg/base/hash.h"
#include "sfg/base/text.h"

/* Of all but a shader's own text that its SPIR-V depends on. */
digest spirv_identity(void);

/* The caller frees the words. Fails as `scratch` does. */
uint32_t *compile_to_spirv(arena *scratch, const shader *shader, size_t *bytes);

#endif
