"""What is known of the functions that a program calls but does not define.

Whatever is not listed is *opaque*: it may write anything and call anything, so no proof may pass through it.
"""

NONDET = "__VERIFIER_nondet_"
ASSUME = "__VERIFIER_assume"
ATOMIC = "__VERIFIER_atomic_"
#: The file that a harness seems to be in.
HARNESS = "<harness>"
#: A harness's allocation, which never fails.
BUFFER = "verijury_allocate"
#: The same for a buffer of bytes, which may have any alignment.
BYTES = "verijury_allocate_bytes"
#: The prefix of a model of a library function.
MODEL = "__vj_m_"
#: The prefix of the input that makes an allocation fail.
FAILING = f"{NONDET}failing_"
#: The prefix of an input in CBMC's style.
CBMC_INPUT = f"{NONDET}cbmc_"
#: A harness passes each buffer of bytes through this model.
ANYWHERE = f"{MODEL}anywhere"
#: The other functions that a harness calls are `verijury_` and one of these. `models/library.c` describes them.
HARNESS_PRIMITIVES = ("bound", "any", "any_text", "overwrite", "room", "observe")
#: The prefix of a harness's function that makes a linked structure.
MAKER = "verijury_linked_"
#: The model that gives the bound on a length. In a native run it gives a number just beyond 16 bits.
LONGEST = f"{MODEL}longest"
LONGEST_IN_A_RUN = 66_000
#: If two linked files have the same private name, one of them gets this suffix and the number of its file.
UNIT = "__unit"
ERRNO = "__errno_location"
#: The mark before an assertion.
ASSERTED = "__vj_asserted"
#: The mark after an assumption.
ASSUMED = "__vj_assumed"


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _variants(text: str, suffixes: tuple[str, ...] = ("", "f")) -> frozenset[str]:
    """Each name with each suffix for a type. The default is for `double` and `float`."""
    return frozenset(name + suffix for name in text.split() for suffix in suffixes)


#: The functions that end a run without failure, with their parameters.
HALTING = {
    "abort": "void",
    "exit": "int status",
    "_exit": "int status",
    "_Exit": "int status",
    "__builtin_trap": "void",
    "__builtin_abort": "void",
    "__assert_fail": "const char *text, const char *file, unsigned int line, const char *function",
}
ABORTING = _names("abort __builtin_abort __builtin_trap")

ALLOCATING = _names("malloc calloc realloc free alloca")
VARIADICS = _names("va_start va_end va_copy va_arg")
_CHECKED_ARITHMETIC = _variants("sadd ssub smul uadd usub umul", ("_overflow", "l_overflow", "ll_overflow"))
WRITING = VARIADICS | _CHECKED_ARITHMETIC | _names("memcpy memmove memset bzero strcpy strncpy strcat fesetround")
READING = _names("fegetround memcmp strlen strcmp strncmp strchr")
THREADS = _names(
    """pthread_create pthread_join pthread_exit pthread_mutex_init pthread_mutex_lock pthread_mutex_unlock
    pthread_mutex_destroy __VERIFIER_atomic_begin __VERIFIER_atomic_end"""
)
#: What the native runtime's scheduler stands in for.
SCHEDULED = THREADS | _names("pthread_key_create pthread_setspecific pthread_getspecific")
#: The functions on floating-point numbers whose results are exact.
REAL_FUNCTIONS = (
    _variants("fabs floor ceil trunc round rint nearbyint copysign fmin fmax huge_val inf nan")
    | _variants("isnan isinf finite signbit fpclassify __isnan __isinf __finite __signbit __fpclassify", ("", "f", "l"))
    | _names("isfinite isnormal isinf_sign isgreater isgreaterequal isless islessequal islessgreater isunordered")
)
EXACT = (
    REAL_FUNCTIONS
    | _variants("clz ctz popcount parity ffs", ("", "l", "ll"))
    | _names("abs labs llabs expect bswap16 bswap32 bswap64 unreachable prefetch")
)
#: Core C calls these, and leaves them to the prover's own models. A prover says if it has none, and they are opaque.
PROVERS_OWN = ALLOCATING | THREADS | REAL_FUNCTIONS | {"fesetround", "fegetround"}
#: Core C has no call of these, but for `PROVERS_OWN`. An external tool is trusted with them all.
MODELLED = ALLOCATING | WRITING | READING | THREADS | EXACT

#: C fixes only the sign of these results, or only whether they are zero.
SIGN_ONLY = _names("strcmp strncmp memcmp")
TRUTH_ONLY = _variants("signbit __signbit isinf __isinf", ("", "f", "l"))

PRINTING = _names("printf fprintf")
OUTPUT = PRINTING | _names("puts putchar fputs fputc putc fflush perror")
#: What a call of each may come down to. Even at -O0, GCC turns `printf("\n")` into `putchar('\n')`.
PASSING_ON = {
    "printf": _names("puts putchar"),
    "fprintf": _names("fputs fputc fwrite"),
    "fputs": _names("fputc fwrite"),
    "strdup": _names("malloc"),
    "strndup": _names("malloc"),
}
_ENVIRONMENT = _names("sleep usleep clock getpid fopen fclose getchar getc fgetc")
#: These change nothing that the program can read. Provers take their results to be arbitrary.
HARMLESS = (
    OUTPUT
    | _ENVIRONMENT
    | _names("rand srand random srandom strspn strcspn strnlen")
    | _names("atoi atol atoll toupper tolower isalpha isdigit isalnum isspace isupper islower isprint")
    | _variants(
        """sqrt cbrt pow exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan atan2 sinh cosh tanh
        fdim hypot fmod remainder ldexp scalbn lround llround lrint llrint erf"""
    )
)

#: Symbolic execution has contracts for these, as it has for the functions on strings. Each may set `errno`.
FORMATTING = _names("sprintf snprintf sscanf")
STREAMS = _names(
    """fopen fclose fread fwrite fgets fgetc getc fseek ftell feof ferror rewind clearerr fileno
    strtol strtoul strtoll strtoull strtod strtof atof"""
)

#: These keep state between calls, so each native run that uses one needs a process of its own.
STATEFUL = _names(
    """rand srand random srandom strtok atexit on_exit fesetround feclearexcept setjmp _setjmp __sigsetjmp
    longjmp _longjmp siglongjmp"""
)
#: These behave the same in every environment, so a native run calls the real ones and stays faithful.
NATIVE = (
    (MODELLED | HARMLESS | STATEFUL) - THREADS - _ENVIRONMENT
    | _names(
        """stdout stderr vprintf vfprintf sprintf snprintf vsprintf vsnprintf sscanf fwrite
        strtol strtoul strtoll strtoull strtod strtof atof qsort bsearch div ldiv lldiv memchr strrchr strstr
        strpbrk strncat strcasecmp strncasecmp bzero bcopy htonl htons ntohl ntohs
        isxdigit ispunct iscntrl isgraph __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc __errno_location
        fetestexcept frexp frexpf modf modff pthread_self pthread_equal"""
    )
    | _variants("fabs floor ceil trunc round sqrt pow fmod copysign", ("l",))
)
#: These run the program's functions or jump in it, so they are never assumed harmless.
CONTROLLING = _names(
    """setjmp _setjmp sigsetjmp __sigsetjmp longjmp _longjmp siglongjmp signal __sysv_signal sigaction raise
    kill alarm atexit on_exit at_quick_exit quick_exit __cxa_atexit getcontext setcontext makecontext
    swapcontext fork vfork clone syscall qsort bsearch thrd_create call_once dlsym"""
)

#: The types that the names of input functions promise.
INPUT_TYPES = {
    "bool": "_Bool", "_Bool": "_Bool", "char": "char", "uchar": "unsigned char", "short": "short",
    "ushort": "unsigned short", "int": "int", "uint": "unsigned", "unsigned": "unsigned", "long": "long",
    "ulong": "unsigned long", "longlong": "long long", "ulonglong": "unsigned long long", "float": "float",
    "double": "double",
}  # fmt: skip


def conventions(error_function: str) -> frozenset[str]:
    """The functions that fail or end a run, whose meaning the task fixes."""
    return frozenset({*HALTING, ASSUME, error_function})


def base_name(name: str) -> str:
    return name.removeprefix("__builtin_")


def standard_name(symbol: str) -> str:
    """glibc's headers redirect a function whose behaviour a standard has changed, as `strtol` to `__isoc23_strtol`."""
    return symbol.removeprefix("__isoc99_").removeprefix("__isoc23_")


def unlinked(name: str) -> str:
    """The name without the suffix that linking gave it."""
    return name.rpartition(UNIT)[0] or name


def is_builtin(name: str) -> bool:
    """Whether the compiler provides it, so that it needs no declaration and cannot be renamed."""
    return name.startswith(("__builtin_", "__sync_", "__atomic_")) and name not in HALTING


def in_c_library(name: str) -> bool:
    """Whether this system defines the function or variable, which a verifier can only guess at."""
    import ctypes

    return name.isascii() and any(hasattr(ctypes.CDLL(library), name) for library in (None, "libm.so.6"))
