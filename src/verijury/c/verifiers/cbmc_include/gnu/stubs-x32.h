/* With --32, CBMC preprocesses its models of the C library for the x32 ABI, which few systems have installed.
   This is the only header that they then lack, and it would only list the functions that glibc leaves out. */
