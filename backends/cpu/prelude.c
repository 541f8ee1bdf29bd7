/* Embeds prelude.inc as a string. */
#include "backends/cpu/emit.h"

__asm__(".pushsection .rodata\n"
        ".globl cpu_prelude\n"
        ".hidden cpu_prelude\n"
        "cpu_prelude:\n"
        ".incbin \"backends/cpu/prelude.inc\"\n"
        ".byte 0\n"
        ".popsection\n");
