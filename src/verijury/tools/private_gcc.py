"""Debian's GCC, binutils and C library as one folder that works wherever it lies, on any distribution.

The system's C library may be older than the one that these programs were built for. So each is started by a
script in `bin`, through the loader in the folder. The programs that GCC builds use that loader too.
"""

_VERSION = "14"
_ARCHITECTURE = "x86_64-linux-gnu"

_COMPILER = (f"gcc-{_VERSION}-x86-64-linux-gnu", f"cpp-{_VERSION}-x86-64-linux-gnu", "binutils-x86-64-linux-gnu")
#: The shared libraries that those programs load.
_FOR_THE_COMPILER = (
    "libgmp10",
    "libisl23",
    "libmpc3",
    "libmpfr6",
    "libzstd1",
    "zlib1g",
    "libbinutils",
    "libctf0",
    "libctf-nobfd0",
    "libjansson4",
    "libsframe1",
)
#: A reproducer reports undefined behaviour through libubsan, which needs libstdc++.
_FOR_LP64 = (
    "libc6",
    "libc6-dev",
    "linux-libc-dev",
    f"libgcc-{_VERSION}-dev",
    "libgcc-s1",
    "libasan8",
    "libubsan1",
    "libstdc++6",
)
_FOR_ILP32 = (
    "libc6-i386",
    "libc6-dev-i386",
    f"lib32gcc-{_VERSION}-dev",
    "lib32gcc-s1",
    "lib32asan8",
    "lib32ubsan1",
    "lib32stdc++6",
)
PACKAGES = (*_COMPILER, *_FOR_THE_COMPILER, *_FOR_LP64, *_FOR_ILP32)

_INTERNAL = f"usr/libexec/gcc/{_ARCHITECTURE}/{_VERSION}"
_DRIVER = f"usr/bin/{_ARCHITECTURE}-gcc-{_VERSION}"
_BINUTILS = {name: f"usr/bin/{_ARCHITECTURE}-{name}" for name in ("as", "addr2line", "objcopy", "readelf")}
_LINKER = f"usr/bin/{_ARCHITECTURE}-ld.bfd"
KEPT = (
    _DRIVER,
    _LINKER,
    *_BINUTILS.values(),
    f"{_INTERNAL}/cc1",
    f"{_INTERNAL}/collect2",
    "usr/include",
    "usr/lib/gcc",
    "usr/lib/linux/uapi/x86",
    "usr/share/doc/*/copyright",
    f"usr/lib/{_ARCHITECTURE}/*.*",
    "usr/lib32/*.*",
)


def _script(program: str, arguments: str = '"$@"', preparation: str = "") -> str:
    """A script for `bin` that starts `program` through the folder's loader, after the lines of `preparation`."""
    return f"""#!/bin/sh
root=${{0%/bin/*}}
libraries=$root/usr/lib/{_ARCHITECTURE}
{preparation}
exec "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "$root/{program}" {arguments}
"""


_GCC_ARGUMENTS = (
    # GCC starts cc1, as and ld by way of the scripts.
    '-B "$root/bin/" '
    # The headers and the C library are the folder's.
    '--sysroot="$root" '
    # Without the linker's plug-in, no further program has to be started.
    '-fno-use-linker-plugin "$@" '
    # The system's headers come last, for the libraries that the user's code includes. Verijury links none of those.
    f"-idirafter /usr/local/include -idirafter /usr/include/{_ARCHITECTURE} -idirafter /usr/include"
)
_CHOOSING_A_LOADER = """case " $* " in
*" elf_i386 "*) loader=$root/usr/lib32/ld-linux.so.2 ;;
*) loader=$libraries/ld-linux-x86-64.so.2 ;;
esac"""
# Unlike RUNPATH, the older RPATH also serves the libraries that libasan needs.
_LINKER_ARGUMENTS = '"$@" --dynamic-linker "$loader" --disable-new-dtags -rpath "${loader%/*}"'
SCRIPTS = {
    "bin/gcc": _script(_DRIVER, _GCC_ARGUMENTS),
    "bin/cc1": _script(f"{_INTERNAL}/cc1"),
    "bin/collect2": _script(f"{_INTERNAL}/collect2"),
    "bin/ld": _script(_LINKER, _LINKER_ARGUMENTS, _CHOOSING_A_LOADER),
    **{f"bin/{name}": _script(program) for name, program in _BINUTILS.items()},
}
