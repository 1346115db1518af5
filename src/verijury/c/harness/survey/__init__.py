"""What a library's code shows of how it is meant to be called. All but `records.py` runs in the front end's process."""
