"""Loading a Promela model, and finding out which properties it has."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from verijury.core.actor import Context
from verijury.core.errors import InputError
from verijury.core.evidence import Location
from verijury.core.task import JointTask
from verijury.scr.asking import PROMELA, chosen
from verijury.scr.checkers.pan_source import PanSource, embedded_c
from verijury.scr.checkers.spin import MODEL, generate, labels
from verijury.scr.options import PromelaOptions
from verijury.scr.plain.promela_lexis import StrayText, plain_tokens
from verijury.scr.plain.promela_preprocessing import preprocessed
from verijury.scr.plain.promela_text import LabelKind, PromelaText
from verijury.scr.tools import SPIN
from verijury.tools.find import require

#: The built-in properties.
ASSERTIONS = "assertions"
DEADLOCK = "deadlock"
ACCEPTANCE = "acceptance"
PROGRESS = "progress"
_BUILT_IN = (ASSERTIONS, DEADLOCK, ACCEPTANCE, PROGRESS)
#: The built-in property that each kind of label is for.
_PROPERTY_OF = {LabelKind.ACCEPT: ACCEPTANCE, LabelKind.PROGRESS: PROGRESS, LabelKind.END: DEADLOCK}

_PLACED_ERROR = re.compile(r"spin: (?P<file>\S+):(?P<line>\d+), Error: (?P<cause>.*)")
#: SPIN prints each `ltl` formula, whose names could be these words.
_WARNING = re.compile(r"(?m)^(?!ltl ).*(?:\berror\b|invisible).*")


class PromelaTask(JointTask):
    def __init__(
        self,
        asked: Sequence[str],
        text: PromelaText,
        files: Mapping[str, str],
        claims: Mapping[str, str],
        accept_labels: set[str],
        doubts: Mapping[str, str],
    ) -> None:
        super().__init__(PROMELA, Path(files[MODEL]), asked)
        self.text = text
        #: The user's files, by the plain names that the text has for them.
        self.files = files
        #: SPIN's name for each `ltl` or `never` claim, by the name of its property.
        self.claims = claims
        #: The labels for acceptance that processes have. Those of claims are not among them.
        self.accept_labels = accept_labels
        #: For each property that SPIN would check in another sense than the model's, why.
        self.doubts = doubts

    def place(self, file: str, line: int) -> Location | None:
        return Location(self.files[file], line) if file in self.files else None


def load(path: Path, source: str, options: PromelaOptions, folder: Path, context: Context) -> PromelaTask:
    require(SPIN)
    expanded, files = preprocessed(path, source, options, folder, context)
    text = _checked_text(expanded, files)
    generated = generate(text.variant(), folder, context)
    if not generated.is_accepted:
        raise _rejection(generated.printed, files, source)
    claim_names = PanSource(folder).claim_names
    # A claim may have the name of a built-in property.
    claims = {f"claim_{name}" if name in _BUILT_IN else name: name for name in claim_names}
    process_labels = {label.name for label in labels(folder, context) if label.owner not in claim_names}
    accept_labels = {label for label in process_labels if label.startswith(LabelKind.ACCEPT)}
    properties = [ASSERTIONS, DEADLOCK]
    if accept_labels:
        properties.append(ACCEPTANCE)
    if any(label.startswith(LabelKind.PROGRESS) for label in process_labels):
        properties.append(PROGRESS)
    asked = chosen(options, [*properties, *claims], (), path)
    doubts = _doubts(text, generated.printed, asked, list(claims))
    return PromelaTask(asked, text, files, claims, accept_labels, doubts)


def _checked_text(expanded: str, files: Mapping[str, str]) -> PromelaText:
    """The model in plain tokens. Raises `Undecided` for embedded C, and `InputError` for what is no token."""
    # C need not consist of Promela's tokens, so it is looked for first. `generate` finds what this misses.
    if PromelaText(expanded).embeds_c:
        raise embedded_c()
    try:
        return PromelaText(plain_tokens(expanded))
    except StrayText as stray:
        if stray.file in files:
            raise InputError(str(stray), files[stray.file], stray.line) from None
        raise InputError(str(stray), files[MODEL]) from None


def _rejection(printed: str, files: Mapping[str, str], source: str) -> InputError:
    """SPIN's error, at its place in the user's files if it has one there."""
    error = _PLACED_ERROR.search(printed)
    if error is None:
        return InputError(_on_one_line(re.sub(r"(?m)^ltl .*|spin: ", "", printed))[:300], files[MODEL])
    cause = _on_one_line(error["cause"])[:300]
    file = error["file"]
    line = int(error["line"])
    is_past_the_end = file == MODEL and line > source.count("\n") + 1
    if file not in files or is_past_the_end:
        return InputError(cause, files[MODEL])
    return InputError(cause, files[file], line)


def _doubts(text: PromelaText, printed: str, asked: Sequence[str], claims: Sequence[str]) -> dict[str, str]:
    """The properties that get no verdict, as SPIN overlooks a label or has warned of the model."""
    doubts = {}
    for kind in text.invisible_labels:
        doubts[_PROPERTY_OF[kind]] = f"SPIN does not see a label `{kind}` inside `atomic` or `d_step`"
    for warning in _WARNING.findall(printed):
        for name in _affected_by(warning, asked, claims):
            doubts[name] = f"SPIN says: {_on_one_line(warning)[:200]}"
    return doubts


def _affected_by(warning: str, asked: Sequence[str], claims: Sequence[str]) -> Sequence[str]:
    """A warning about a kind of label affects the properties that depend on such labels. Any other affects all."""
    for kind, built_in in _PROPERTY_OF.items():
        if f"label {kind}" in warning or f"{kind} label" in warning:
            return [built_in, *claims] if kind is LabelKind.ACCEPT else [built_in]
    return asked


def _on_one_line(text: str) -> str:
    return " ".join(text.split())
