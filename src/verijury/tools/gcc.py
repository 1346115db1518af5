"""GCC, which several languages need."""

from verijury.tools import private_gcc
from verijury.tools.find import in_cache, require
from verijury.tools.status import examine
from verijury.tools.tool import Debs, Program, Tool

GCC = Tool(
    name="gcc",
    purpose="every C task, the verifiers search and spin, and replay",
    elsewhere="install your system's GCC 12 or later, with libasan, binutils and the C library's headers",
    source=Debs("trixie", private_gcc.PACKAGES, private_gcc.KEPT, private_gcc.SCRIPTS),
    launch=lambda root: Program((str(root / "bin/gcc"),), root=root),
    # Unlike --version, this prints no distribution's number, and a `gcc` that is really Clang refuses it.
    version_flag="-dumpfullversion",
    oldest=(12,),  # the first with no_sanitize_coverage and -ftrivial-auto-var-init
    commands=("gcc",),
)


def linking_gcc() -> Program:
    """The GCC for C that another tool writes. The private GCC goes first: it is there if the system's fell short."""
    private = in_cache(GCC)
    if private and not examine(GCC, private).problem:
        return private
    return require(GCC)
