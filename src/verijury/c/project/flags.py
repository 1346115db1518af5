"""What the words of a compile command mean for the program, other than those that name macros and headers.

A compiler or a flag for code generation that is not listed here may change that meaning, so it is not passed over.
"""

import re
from collections.abc import Sequence

#: Programs that go before the compiler.
LAUNCHER = re.compile(r"s?ccache|distcc|icecc|buildcache")
#: The compilers for Linux on x86-64.
HOST_COMPILER = re.compile(
    r"(?:x86_64-(?:\w+-)?linux(?:-gnu|-musl)?-|musl-|afl-|mpi)?(?:cc|gcc|clang|c89|c99|icc|icx|tcc)(?:-fast|-?[\d.]+)?"
)
#: These say that a build is for another machine, or has the headers of one.
OTHER_TARGET = re.compile(
    r"-mx?32|-m16|-m(?:cpu|mcu|thumb|arm|abi|fpu|float-abi).*|-march=(?:arm|rv|mips|i\d86).*|--driver-mode=cl"
    r"|--?target=(?!x86_64-(?:\w+-)?linux).*|--sysroot=(?!/$).*|-isysroot.*"
)
#: These take their value from the next word, if it is not joined by `=`.
WITH_A_VALUE = ("--std", "-target", "--target", "--sysroot", "-x")
#: These have the preprocessor read a header before the source.
FORCING_A_HEADER = ("-include", "-imacros")

#: The flags that may change the generated code.
_FOR_CODE = re.compile(r"-[fmx].*|--.*|-nostdinc|-undef|-traditional.*|-trigraphs")
#: These do not change the program's meaning, or else `Entry` or `has_loose_floats` reads them.
_INERT = re.compile(
    r"""-f(?:no-)?(?:
        (?:diagnostics|color|ansi-escape|caret|message|show|max-errors|error-limit|debug|dwarf|var-tracking).*
      | (?:stack|omit|strict|sanitize|profile|coverage|lto|fat-lto|visibility|builtin|inline|unroll|tree|ipa).*
      | (?:cf-protection|align|optimize|merge|zero-call|trivial-auto-var-init|tls-model|use-ld|instrument).*
      | (?:file|macro)-prefix-map=.* | (?:function|data)-sections | (?:asynchronous-)?unwind-tables
      | analyzer | common | exceptions | ident | math-errno | permissive | plt | semantic-interposition | test-coverage
      | (?:record|pch|random-seed|use-linker|working-dir|verbose|time-|dump|callgraph|track-macro|zero-init).*
      | hardened | rtti | conserve-stack | (?:input|exec)-charset=(?i:utf-?8)
      | trapping-math | trapv | vectorize | wrapv | delete-null-pointer-checks | fp-contract=.*
    )
    | -fsigned-char | -fno-unsigned-char | -fno-short-enums | -fno-fast-math
    | -mtls-dialect=.* | -mshstk
    | -m64 | -mtune=.* | -mfpmath=sse | -m(?:no-)?(?:omit-leaf-frame-pointer|red-zone) | -mcmodel=.* | -x=?c
    | --(?:std|target|sysroot|param|coverage|pedantic|ansi|driver-mode).*""",
    re.VERBOSE,
)
#: These define macros, and change nothing else that matters.
_WITH_MACROS = re.compile(
    r"-pthread|-f(?:no-)?stack-protector.*|-f(?:no-)?(?:pic|PIC|pie|PIE)|-ffreestanding|-march=.*"
    r"|-m(?:no-)?(?:mmx|s?sse.*|avx.*|bmi2?|popcnt|lzcnt|aes|pclmul|fma|f16c|sha|crc32|cx16|rdrnd|rdseed|adx|movbe)"
)
#: The listed architectures are older than the fused multiply-add.
_MAY_HAVE_FMA = re.compile(r"-mfma|-mavx512.*|-march=(?!(?:x86-64|x86-64-v2|nocona|core2|nehalem|westmere)$).*")
_OPTIMISATION = re.compile(r"-O(?:\d*|s|z|g|fast)")


def unknown_flag(words: Sequence[str], *, is_for_another_machine: bool) -> str | None:
    """The first flag that may change the program's meaning in a way that is not known.

    The user has said how to verify a build for another machine, so the flags that describe the machine are passed over.
    """
    for word in filter(_FOR_CODE.fullmatch, words):
        is_known = _INERT.fullmatch(word) or _WITH_MACROS.fullmatch(word)
        if not is_known and not (is_for_another_machine and word.startswith(("-m", "--"))):
            return word
    return None


def has_loose_floats(words: Sequence[str]) -> bool:
    """Whether the compiler may keep a floating-point result in more precision than its type has."""
    if "-m32" in words and "-mfpmath=sse" not in words:
        return True
    # GCC fuses only when it optimises, but clang does at any level.
    may_fuse = any(_MAY_HAVE_FMA.fullmatch(word) for word in words)
    return may_fuse and "-ffp-contract=off" not in words


def macro_flags(words: Sequence[str], *, is_for_another_machine: bool) -> list[str]:
    """The flags that give the preprocessor the macros which the build's compiler defines for these words."""
    flags = [word for word in words if _WITH_MACROS.fullmatch(word)]
    if is_for_another_machine:
        flags = [flag for flag in flags if not flag.startswith("-m")]
    for macro in (*_macros_of_optimisation(words), *_macros_of_sanitizers(words)):
        flags += ["-D", macro]
    return flags


def _macros_of_optimisation(words: Sequence[str]) -> list[str]:
    """With -O itself, glibc's headers would also put inline bodies in the place of the functions that have models."""
    levels = [word for word in words if _OPTIMISATION.fullmatch(word)]
    if not levels or levels[-1] == "-O0":
        return []
    return ["__OPTIMIZE__", "__OPTIMIZE_SIZE__"] if levels[-1] in ("-Os", "-Oz") else ["__OPTIMIZE__"]


def _macros_of_sanitizers(words: Sequence[str]) -> list[str]:
    lists = [word.removeprefix("-fsanitize=") for word in words if word.startswith("-fsanitize=")]
    sanitizers = ",".join(lists).split(",")
    return [f"__SANITIZE_{name.upper()}__" for name in ("address", "thread") if name in sanitizers]
