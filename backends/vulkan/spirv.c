/* GLSL to SPIR-V, through glslang's C interface. */
#include "backends/vulkan/spirv.h"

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
static uint32_t *translate(const char *text, size_t spare_bytes, size_t *bytes, char message[MESSAGE_SIZE]) {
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
    if ((words = malloc(*bytes + spare_bytes))) glslang_program_SPIRV_get(program, words);
    snprintf(message, MESSAGE_SIZE, "out of memory");
  } else {
    snprintf(message, MESSAGE_SIZE, "glslang says: %s",
             is_parsed ? glslang_program_get_info_log(program) : glslang_shader_get_info_log(shader));
  }
  glslang_program_delete(program);
  glslang_shader_delete(shader);
  return words;
}

enum { HEADER_WORDS = 5, OP_EXECUTION_MODE = 16, OP_CAPABILITY = 17 };

/* The execution modes SignedZeroInfNanPreserve and DenormPreserve. glslang would keep each for one width only. */
static const struct float_mode {
  feature_set feature, needed;
  uint32_t capability, mode, width;
} float_modes[] = {{FEATURE(SPECIALS32), 0, 4466, 4461, 32},
                   {FEATURE(SUBNORMALS32), 0, 4464, 4459, 32},
                   {FEATURE(SPECIALS64), FEATURE(FLOAT64), 4466, 4461, 64},
                   {FEATURE(SUBNORMALS64), FEATURE(FLOAT64), 4464, 4459, 64}};
enum { FLOAT_MODE_BYTES = 6 * sizeof(uint32_t) };

static void insert_words(uint32_t *words, size_t *bytes, size_t at, const uint32_t *added) {
  size_t count = added[0] >> 16;
  memmove(words + at + count, words + at, *bytes - at * sizeof *words);
  memcpy(words + at, added, count * sizeof *words);
  *bytes += count * sizeof *words;
}

/* Capabilities come first in a module, and modes go beside the one that gives the group's size. */
static void add_float_mode(uint32_t *words, size_t *bytes, const struct float_mode *added) {
  size_t at = HEADER_WORDS;
  while ((words[at] & 0xffff) != OP_EXECUTION_MODE) at += words[at] >> 16;
  insert_words(words, bytes, at, (uint32_t[]){4 << 16 | OP_EXECUTION_MODE, words[at + 1], added->mode, added->width});
  insert_words(words, bytes, HEADER_WORDS, (uint32_t[]){2 << 16 | OP_CAPABILITY, added->capability});
}

uint32_t *compile_to_spirv(arena *scratch, const shader *shader, size_t *bytes) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_glslang);
  char message[MESSAGE_SIZE];
  uint32_t *words = translate(with_prelude(scratch, shader->source), (size_t)COUNT_OF(float_modes) * FLOAT_MODE_BYTES,
                              bytes, message);
  if (!words) fail(scratch->failure, TW_ERROR_COMPILE, "%s", message);
  for (const struct float_mode *each = float_modes; each < float_modes + COUNT_OF(float_modes); each++)
    if (shader->features & each->feature && (shader->needs & each->needed) == each->needed)
      add_float_mode(words, bytes, each);
  return words;
}
