"""What the mutation operators do to a file."""

import verijury
from verijury.registry.languages import language_of


def changes(path, of_assertions=False, **options):
    """Each possible edit, as its operator, the old text and the new text."""
    subject = language_of(path).mutable(path, verijury.Options(**options), of_assertions)
    return {(edit.operator, subject.text[edit.start : edit.end], edit.text) for edit in subject.edits()}
