"""What Z3 does with a specification. All of it runs in the worker process."""
