"""GCC, which several languages need."""

from verijury.tools import private_gcc
from verijury.tools.find import in_cache, require
from verijury.tools.status import examine
from verijury.tools.tool import Debs, Program, Tool

GCC = Tool(
    "gcc",
    "every C task, the verifiers search and spin, and replay",
    "install your system's GCC 12 or later, with libasan, binutils and the C library's headers",
    Debs("trixie", private_gcc.PACKAGES, private_gcc.KEPT, private_gcc.SCRIPTS),
    lambda root: Program((str(root / "bin/gcc"),), root=root),
    # Unlike --version, this prints no distribution's number, and a `gcc` that is really Clang refuses it.
    version_flag="-dumpfullversion",
    oldest=(12,),  # the first with no_sanitize_coverage and -ftrivial-auto-var-init
    commands=("gcc",),
)


def linking_gcc() -> Program:
    """A GCC for C that another tool writes. The private one is there only if the system's was found wanting."""
    private = in_cache(GCC)
    if private and not examine(GCC, private).problem:
        return private
    return require(GCC)
