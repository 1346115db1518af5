"""A checked-out repository with a secret beside it."""

from pathlib import Path

SECRET = "hunter2"
FAILING = "#include <assert.h>\nint main(void) { int x = 1; assert(x == 2); }\n"


def make_repository(folder):
    """An empty one in the folder, beside two secret files. Its name has each character that Make's rules quote."""
    root = folder / "the $repo #1"
    (root / ".git").mkdir(parents=True)
    (folder / "secret").write_text(f"{SECRET}\n" * 5)
    (folder / "secret.h").write_text(f"// {SECRET}\n" * 5)
    return root


def write(files):
    """Write each text to its name below the working folder."""
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
