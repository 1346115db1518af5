/* With this macro, glibc 2.43 wraps `strchr` and its relatives in a `_Generic`, which the provers are not trusted
   with. The wrapper only adds `const` to the type of the result. */
#include_next <sys/cdefs.h>
#undef __glibc_const_generic
