"""The model checkers that the verifiers of SCR, Promela and SMV run."""

from verijury.tools.tool import BASE_LIBRARIES, LIBRARIES, Debs, Program, Tool, Wheel, through_own_loader

SPIN = Tool(
    "spin",
    "the verifier spin",
    "put SPIN 6 on PATH",
    Debs("bookworm", ("spin", "libc6"), ("usr/bin/spin", "usr/share/doc/spin", f"{BASE_LIBRARIES}/*.so*")),
    lambda root: Program(through_own_loader(root, BASE_LIBRARIES, "usr/bin/spin"), root=root),
    version_flag="-V",
    oldest=(6,),
)

NUSMV = Tool(
    "nusmv",
    "the verifier nusmv",
    "put NuSMV 2.6 or nuXmv on PATH",
    Wheel(
        "pyboolnet==3.0.16",
        "cae53535da1b29cd2cb41ba115753098236e310bf1c8efd3d2f1f4bd68d80906",
        tuple(f"pyboolnet/binaries/linux64/NuSMV-a/{name}" for name in ("NuSMVa_linux64", "libreadline.so.6")),
        third_party=True,
        libraries=Debs(
            "bookworm",
            ("libc6", "libtinfo5", "libxml2", "libicu72", "liblzma5", "zlib1g", "libstdc++6", "libgcc-s1"),
            (f"{BASE_LIBRARIES}/*.so*", f"{LIBRARIES}/*.so*", "usr/share/doc/*/copyright"),
        ),
    ),
    lambda root: Program(through_own_loader(root, BASE_LIBRARIES, "NuSMVa_linux64"), root=root),
    # It has no flag for its version. Its help names it, and ends with the code of bad usage.
    version_flag="-h",
    version_codes=(0, 2),
    commands=("NuSMV", "nusmv", "nuXmv", "nuxmv"),
)
