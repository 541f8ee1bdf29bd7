/* A C compiler that a test controls. The code cache knows a compiler by its file, so it has nothing of a new one's. */
#include "tests/support/fake_compiler.h"

#include "backends/common/files.h"
#include "tests/support/rig.h"
#include <sys/stat.h>

void fake_compiler_open(fake_compiler *compiler) {
  ONLY_ON_THE_CPU();
  assert_true(scratch_make(compiler->folder, "/tmp"));
  assert_true(path_join(compiler->path, compiler->folder, "fake-cc"));
}

void fake_compiler_close(fake_compiler *compiler) { scratch_remove(compiler->folder); }

static void install(const fake_compiler *compiler, const char *commands) {
  char script[512];
  int length = snprintf(script, sizeof script, "#!/bin/sh\n%s\nexec cc \"$@\"\n", commands);
  assert_true(file_write(compiler->path, script, (size_t)length));
  assert_int_equal(chmod(compiler->path, S_IRWXU), 0);
}

void fake_compiler_refuse(const fake_compiler *compiler, const char *marker) {
  char commands[256];
  snprintf(commands, sizeof commands,
           "for word; do case $word in *.c) grep -q %s \"$word\" && echo 'error: refused' && exit 1;; esac; done",
           marker);
  install(compiler, commands);
}

void fake_compiler_hold(const fake_compiler *compiler) {
  install(compiler, "n=0; while [ -e \"$0\" ] && [ ! -e \"$0.go\" ] && [ $((n += 1)) -lt 600 ]; do sleep 0.05; done");
}

void fake_compiler_release(const fake_compiler *compiler) {
  char path[PATH_MAX];
  assert_true(path_join(path, compiler->folder, "fake-cc.go"));
  assert_true(file_write(path, "", 0));
}
