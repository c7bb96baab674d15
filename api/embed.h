/* Text files that are built into a program. */
#pragma once

/* Defines `name` as the text of `file`, which is on the assembler's include path. The compiler does
 * not list `file` as a dependency, so a makefile must. */
#define API_EMBED(name, file)                                                                      \
    __asm__(".pushsection .rodata\n.global " #name "\n.hidden " #name "\n" #name                   \
            ": .incbin \"" file "\"\n.byte 0\n.popsection");                                       \
    extern const char name[] /* NOLINT(*-parentheses) */
