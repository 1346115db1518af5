"""Loading a Promela model: preprocessing it, and finding out what it claims."""

import re
from collections.abc import Sequence
from pathlib import Path

from verijury.core.actor import Context
from verijury.core.errors import InputError
from verijury.core.evidence import Location
from verijury.core.options import listed
from verijury.core.task import JointTask
from verijury.core.verdict import Reason, Undecided
from verijury.files.read import as_text
from verijury.files.repository import whole_path
from verijury.scr.asking import PROMELA, chosen
from verijury.scr.checkers.pan import MODEL, generate, preprocess, spin
from verijury.scr.checkers.pan_source import embedded_c
from verijury.scr.options import PromelaOptions
from verijury.scr.plain.promela_lexis import StrayText, plain_tokens
from verijury.scr.plain.promela_text import PromelaText
from verijury.scr.tools import SPIN
from verijury.tools.find import require

ASSERTIONS, DEADLOCK, ACCEPTANCE, PROGRESS = "assertions", "deadlock", "acceptance", "progress"
#: What the preprocessor calls the model itself.
_INPUT = "<stdin>"


class PromelaTask(JointTask):
    """`files` are the user's, by the plain names that the text has for them. `claims` has SPIN's name for each."""

    def __init__(
        self,
        asked: Sequence[str],
        text: PromelaText,
        files: dict[str, str],
        claims: dict[str, str],
        accepting: set[str],
    ) -> None:
        super().__init__(PROMELA, Path(files[MODEL]), asked)
        self.text, self.files, self.claims, self.accepting = text, files, claims, accepting
        #: For each property that SPIN would check in another sense than the model's, why.
        self.doubts: dict[str, str] = {}

    def place(self, file: str, line: str) -> Location | None:
        return Location(self.files[file], int(line)) if file in self.files else None


def load(path: Path, source: str, options: PromelaOptions, folder: Path, context: Context) -> PromelaTask:
    require(SPIN)
    expanded, files = _preprocessed(path, source, options, folder, context)
    # C need not consist of Promela's tokens, so it is looked for first. `generate` finds what this misses.
    if PromelaText(expanded).embeds_c:
        raise embedded_c()
    try:
        text = PromelaText(plain_tokens(expanded))
    except StrayText as stray:
        is_placed = stray.file in files
        raise InputError(str(stray), files.get(stray.file, str(path)), stray.line if is_placed else None) from None
    is_taken, complaint = generate(text.variant(), folder, context)
    if not is_taken:
        found = re.search(r"spin: (\S+):(\d+), Error: (.*)", complaint)
        cause = " ".join((found[3] if found else re.sub(r"(?m)^ltl .*|spin: ", "", complaint)).split())[:300]
        is_placed = (
            found is not None and found[1] in files and (found[1] != MODEL or int(found[2]) <= source.count("\n") + 1)
        )
        raise InputError(cause, *((files[found[1]], int(found[2])) if found and is_placed else (str(path), None)))
    code = (folder / "pan.c").read_text(errors="replace")
    names = re.findall(r'"(.*)",', code.partition("char *procname[] = {")[2].partition("};")[0])
    kinds = re.findall(r"^ +(\d)", code.partition("int Btypes[] = {")[2].partition("};")[0], re.MULTILINE)
    own = [name for name, kind in zip(names, kinds, strict=True) if kind == "1"]
    marks = {label for label, owner in _labels(folder, context) if owner not in own}
    accepting = {label for label in marks if label.startswith("accept")}
    built_in = [ASSERTIONS, DEADLOCK, *[ACCEPTANCE] * bool(accepting)]
    built_in += [PROGRESS] * any(label.startswith("progress") for label in marks)
    claims = {f"claim_{name}" if name in (ASSERTIONS, DEADLOCK, ACCEPTANCE, PROGRESS) else name: name for name in own}
    task = PromelaTask(chosen(options, [*built_in, *claims], (), path), text, files, claims, accepting)
    about = {"accept": [ACCEPTANCE, *claims], "progress": [PROGRESS], "end": [DEADLOCK]}
    for kind in text.invisible_labels:
        task.doubts[about[kind][0]] = f"SPIN does not see a label `{kind}` inside `atomic` or `d_step`"
    for line in re.findall(r"(?m)^(?!ltl ).*(?:\berror\b|invisible).*", complaint):
        kind = next((kind for kind in about if re.search(f"label {kind}|{kind} label", line)), "")
        task.doubts |= dict.fromkeys(about.get(kind, task.asked), f"SPIN says: {' '.join(line.split())[:200]}")
    return task


def _labels(folder: Path, context: Context) -> list[tuple[str, str]]:
    """Each with its process or claim. They decide which properties are asked, so a part of the list will not do."""
    # -d prints the table of symbols.
    ended = spin(["-d"], folder, context)
    if ended.code:
        raise Undecided(Reason.CRASH, f"SPIN did not list the labels of the model {ended.ending}")
    return re.findall(r"^label\t(\w+)\t\d+\t<(.*?)>", ended.text, re.MULTILINE)


def _preprocessed(
    path: Path, source: str, options: PromelaOptions, folder: Path, context: Context
) -> tuple[str, dict[str, str]]:
    """SPIN writes the names of files into C, so it gets plain ones. A file that only `#line` names is no place."""
    folders = [whole_path(one) for one in listed(options.include)]
    flags = [*(word for one in folders for word in ("-I", one)), *(f"-D{one}" for one in listed(options.define))]
    # -H lists the files that were read.
    ended = preprocess(source, ["-H", *flags], folder, context, path.parent)
    included = set(re.findall(r"(?m)^\.+ (.*)$", as_text(ended.stderr)))
    if ended.code:
        found = re.search(r"^(.*?):(\d+):(?:\d+:)? (?:fatal )?error: (.*)", ended.stderr.decode(errors="replace"), re.M)
        if found and found[1] in (_INPUT, *included):
            raise InputError(
                found[3], str(path if found[1] == _INPUT else path.absolute().parent / found[1]), int(found[2])
            )
        if found:
            raise InputError(found[3], str(path))
        raise Undecided(Reason.CRASH, f"GCC cannot preprocess the model {ended.ending}")
    plain = {_INPUT: MODEL}

    def renamed(marker: re.Match[str]) -> str:
        return f'# {marker[1]} "{plain.setdefault(marker[2], f"file{len(plain)}.pml")}"'

    text = re.sub(r'(?m)^# (\d+) "(.*)"[ \d]*$', renamed, as_text(ended.stdout))
    named = {name: re.sub(r"\\(.)", r"\1", file) for file, name in plain.items()}
    return text, {MODEL: str(path)} | {
        name: str(path.absolute().parent / file) for name, file in named.items() if file in included
    }
