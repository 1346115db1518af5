"""What the parts of a harness's writer share: its terms, its text, and what it has come to assume and to guess."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from verijury.c.analysis.library import ASSUME, NONDET
from verijury.c.frontend.declared import Sort, Spelled
from verijury.c.harness.code import Code, Function, Line
from verijury.c.harness.lengths import Neighbours
from verijury.c.harness.reading import Reader
from verijury.c.harness.record import Buffer, Choice, Stub
from verijury.c.harness.scenario import Scenario
from verijury.c.harness.survey.records import Handling, Survey, member_key
from verijury.c.harness.types import NUMBERS, bare

#: By their sizes in bytes.
_INTEGERS = {1: "char", 2: "short", 4: "int", 8: "long long"}
BYTE = Spelled(Sort.INTEGER, "unsigned char", size=1)
BOOL = Spelled(Sort.BOOL, "_Bool", size=1)
_SIZES = "unsigned long count, unsigned long size"
_PRIMITIVES = {
    "bound": "void verijury_bound(unsigned long long length, unsigned long most);",
    "any": f"unsigned long verijury_any(const volatile void *start, {_SIZES}, unsigned long most);",
    "any_text": f"unsigned long verijury_any_text(const volatile void *start, {_SIZES});",
    "overwrite": f"unsigned long verijury_overwrite(const volatile void *start, {_SIZES});",
    "room": "unsigned long verijury_room(const volatile void *start);",
    "observe": "void verijury_observe(long long value);",
}
#: Each macro with the primitive that it calls, that call's further arguments, and what it is for.
_MACROS = {
    "VERIJURY_FILL": ("any", ", {longest}", "Gives new memory any elements."),
    "VERIJURY_FILL_TEXT": ("any_text", "", "Gives new memory any characters but 0."),
    "VERIJURY_OVERWRITE": ("overwrite", "", "Writes any elements."),
}


class Terms(NamedTuple):
    """What the user has stated."""

    assumptions: tuple[str, ...]
    #: C expressions, or `string`, by the paths of pointers.
    lengths: Mapping[str, str]
    #: The conditions on each stub that the user has accepted.
    stubs: Mapping[str, list[str]]
    first_calls: tuple[str, ...]
    max_length: int | None
    assume_harmless: bool
    #: Whether a lost block may be a failure.
    minds_leaks: bool
    #: The names in all of these.
    names: Collection[str]


@dataclass
class Draft:
    survey: Survey
    scenario: Scenario
    terms: Terms
    #: The bound on lengths for the provers that unwind loops.
    longest: int
    data_model: str
    #: Every name in the file, none of which a variable of the harness may hide.
    taken: Collection[str]
    code: Code = field(default_factory=Code)
    #: Sentences for the user, as an ordered set.
    conventions: dict[str, None] = field(default_factory=dict)
    choices: list[Choice] = field(default_factory=list)
    buffers: list[Buffer] = field(default_factory=list)
    stubs: dict[str, Stub] = field(default_factory=dict)
    #: The paths of all pointers, which `--length` may name.
    pointers: list[str] = field(default_factory=list)
    #: The values that could not be made.
    gaps: list[str] = field(default_factory=list)
    #: Why a failure may be one that no caller can cause: any failure, a failure of memory safety, and a lost block.
    doubts: list[str] = field(default_factory=list)
    doubts_about_memory: list[str] = field(default_factory=list)
    doubts_about_leaks: list[str] = field(default_factory=list)
    #: Whether a proof for every length covers all that callers can do.
    is_exhaustive: bool = True
    #: Whether a buffer is not bounded for them, and the rounds of the longest loop.
    has_free_lengths: bool = False
    loops: int = 0
    #: How many of its pointers the code may follow.
    followed_pointers: int = 0
    #: The C for the length of each buffer, and the line that reads each number.
    counts: list[str] = field(default_factory=list)
    number_lines: dict[str, Line] = field(default_factory=dict)
    #: For each struct, the function that makes the links to it, and a list that has its reader once it is written.
    makers: dict[Spelled, tuple[str, list[Reader]]] = field(default_factory=dict)
    #: The harness's functions that allocate or free as the C library's do.
    allocators: list[str] = field(default_factory=list)
    open_statics: list[str] = field(default_factory=list)

    def members_of(self, record: Spelled) -> Neighbours:
        handlings = {
            part: self.survey.members.get(member_key(record.size, part.name), Handling()) for part in record.parts
        }
        return Neighbours(record.parts, handlings, are_parameters=False)

    def input_call(self, number: Spelled) -> str | None:
        """The call that gives any value of the type, if there is one."""
        if number.sort is Sort.ENUM and number.inner:
            number = bare(number.inner)
        if number.sort not in NUMBERS or number.size not in _INTEGERS:
            return None
        if number.sort is Sort.INTEGER:
            result = _INTEGERS[number.size] if number.is_signed else f"unsigned {_INTEGERS[number.size]}"
            suffix = result.replace("unsigned ", "u").replace(" ", "")
        elif number.sort is Sort.BOOL:
            result, suffix = "_Bool", "bool"
        else:
            result = suffix = number.name
        self.code.declare(f"{result} {NONDET}{suffix}(void);")
        return f"{NONDET}{suffix}()"

    def any_truth(self) -> str:
        return str(self.input_call(BOOL))

    def any_count(self, *, is_long: bool = False) -> str:
        if is_long:
            return str(self.input_call(Spelled(Sort.INTEGER, size=8)))
        self.code.declare(f"unsigned long {NONDET}ulong(void);")
        return f"{NONDET}ulong()"

    def assume(self, function: Function, condition: str) -> None:
        self.code.declare(f"void {ASSUME}(int condition);")
        function.add(f"{ASSUME}({condition});")

    def primitive(self, name: str) -> str:
        self.code.declare(_PRIMITIVES[name])
        return f"verijury_{name}"

    def macro(self, name: str) -> str:
        primitive, further, purpose = _MACROS[name]
        call = f"{self.primitive(primitive)}(array, count, sizeof *(array){further.format(longest=self.longest)})"
        self.code.declare(
            f"/* {purpose} A proof for every length needs no round of this loop. */\n"
            f"#define {name}(array, count, input) \\\n"
            f"  for (unsigned long i_ = 0, n_ = {call}; i_ < n_; i_++) \\\n"
            "    (array)[i_] = (input)"
        )
        return name

    def bound(self, function: Function, length: str) -> None:
        self.loops = max(self.loops, self.longest)
        function.add(f"{self.primitive('bound')}({length}, {self.longest});")

    def new_name(self, function: Function, wanted: str) -> str:
        name, number = wanted, 1
        while name in self.taken or name in function.names:
            number += 1
            name = f"{wanted}_{number}"
        function.names.add(name)
        return name

    @property
    def largest_object(self) -> str:
        """In bytes. A process on a 64-bit machine has 2^47 addresses."""
        self.code.declare(
            f"#define VERIJURY_LARGEST_OBJECT {'0x7fffffffUL' if self.data_model == 'ILP32' else '0x800000000000UL'}"
        )
        return "VERIJURY_LARGEST_OBJECT"
