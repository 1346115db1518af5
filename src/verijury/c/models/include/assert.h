/* In the place of the C library's, so that each assertion can still be found after preprocessing. */
#undef assert
/* Only the user may remove assertions. The macro goes, so that code under `#ifndef NDEBUG` stays with them. */
#ifdef __VERIJURY_KEEP_ASSERTIONS
#undef NDEBUG
#endif
#ifdef NDEBUG
#define assert(...) ((void) 0)
#else
#define assert(...) __verijury_assert((__VA_ARGS__))
#endif
#if __STDC_VERSION__ >= 201112L || !defined __STRICT_ANSI__
#define static_assert _Static_assert
#endif
void __verijury_assert(_Bool);
