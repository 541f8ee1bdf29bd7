/* GLSL to SPIR-V, through glslang's C interface. */
#include "backends/vulkan/spirv.h"

#include "backends/vulkan/shader.h"

#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>
#include <glslang/build_info.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

digest spirv_identity(void) {
  digest parts[] = {digest_of(vulkan_prelude, strlen(vulkan_prelude)),
                    digest_of(vulkan_maths, strlen(vulkan_maths)),
                    {GLSLANG_VERSION_MAJOR, GLSLANG_VERSION_MINOR << 16 | GLSLANG_VERSION_PATCH}};
  return digest_of(parts, sizeof parts);
}

static const char *with_prelude(arena *arena, const char *source) {
  const char *mark = strstr(source, PRELUDE_MARK);
  return arena_printf(
      arena,
      "%.*s%s#ifdef WITH_MATHS\n#define T f32\n#define N(name) name##_f32\n#define WIDE 0\n%s"
      "#ifdef WITH_FLOAT64\n#define T f64\n#define N(name) name##_f64\n#define WIDE 1\n%s#endif\n#endif\n%s",
      (int)(mark - source), source, vulkan_prelude, vulkan_maths, vulkan_maths, mark);
}

static void start_glslang(void) { glslang_initialize_process(); }

/* Returns memory to free, or NULL and a `message`. Nothing here may unwind. */
static uint32_t *translate(const char *text, size_t *bytes, char message[MESSAGE_SIZE]) {
  const glslang_input_t input = {GLSLANG_SOURCE_GLSL,
                                 GLSLANG_STAGE_COMPUTE,
                                 GLSLANG_CLIENT_VULKAN,
                                 GLSLANG_TARGET_VULKAN_1_2,
                                 GLSLANG_TARGET_SPV,
                                 GLSLANG_TARGET_SPV_1_5,
                                 .code = text,
                                 .default_version = 460,
                                 .default_profile = GLSLANG_NO_PROFILE,
                                 .messages = GLSLANG_MSG_SUPPRESS_WARNINGS_BIT,
                                 .resource = glslang_default_resource()};
  glslang_shader_t *shader = glslang_shader_create(&input);
  glslang_program_t *program = glslang_program_create();
  uint32_t *words = NULL;
  bool is_parsed = glslang_shader_preprocess(shader, &input) && glslang_shader_parse(shader, &input);
  if (is_parsed) glslang_program_add_shader(program, shader);
  if (is_parsed && glslang_program_link(program, GLSLANG_MSG_SPV_RULES_BIT | GLSLANG_MSG_VULKAN_RULES_BIT)) {
    glslang_program_SPIRV_generate(program, GLSLANG_STAGE_COMPUTE);
    *bytes = glslang_program_SPIRV_get_size(program) * sizeof *words;
    if ((words = malloc(*bytes))) glslang_program_SPIRV_get(program, words);
    snprintf(message, MESSAGE_SIZE, "out of memory");
  } else {
    snprintf(message, MESSAGE_SIZE, "glslang says: %s",
             is_parsed ? glslang_program_get_info_log(program) : glslang_shader_get_info_log(shader));
  }
  glslang_program_delete(program);
  glslang_shader_delete(shader);
  return words;
}

uint32_t *compile_to_spirv(arena *scratch, const char *source, size_t *bytes) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_glslang);
  char message[MESSAGE_SIZE];
  uint32_t *words = translate(with_prelude(scratch, source), bytes, message);
  if (!words) fail(scratch->failure, TW_ERROR_COMPILE, "%s", message);
  return words;
}
