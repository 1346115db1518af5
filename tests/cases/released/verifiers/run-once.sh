#!/bin/sh
# Decides a program without inputs by running it. It notes what it was given in the file $ONCE_RECORD.
[ -z "$ONCE_RECORD" ] || printf '%s\n' "$ONCE_MODE" "$@" > "$ONCE_RECORD"
gcc -w -o once "$1" 2> /dev/null || { echo "GAVE UP"; exit 0; }
./once
case $? in
    0) echo SAFE ;;
    10) echo UNSAFE; exit 11 ;;
esac
