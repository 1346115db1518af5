"""The exit codes that are no verdict's."""

BAD_USAGE = 2
#: EX_SOFTWARE of sysexits.h.
INTERNAL_FAULT = 70
