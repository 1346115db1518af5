"""Loading a model in SMV, and finding out which properties it has."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from verijury.core.actor import Context
from verijury.core.errors import InputError
from verijury.core.options import BaseOptions
from verijury.core.task import JointTask
from verijury.core.verdict import Reason, Undecided
from verijury.scr.asking import SMV, chosen
from verijury.scr.checkers.nusmv import MODEL, OUTPUT, session

#: The built-in property.
DEADLOCK = "deadlock"

_COMMENT = re.compile(r"(?s:/--.*?--/)|--.*")
_TEMPORAL_OPERATOR = re.compile(r"(?<![\w$#.])([AE]B?[GFX]|[AEGFXUVYZHOST]|BU)(?![\w$#])")
#: The operand has only characters that a command of a script can hold in quotes.
_GLOBALLY = re.compile(r"A?G (?P<operand>[\w\s.()\[\]{},:;?=!<>&|+*/-]*)")
_ERROR = re.compile(rf"(?:file {MODEL}:|PSL parse error)(?: line (?P<line>\d+) ?:)?\s*(?P<cause>.*)")
_LISTED_PROPERTY = re.compile(r"(?m)^(?P<number>\d+) :(?P<formula>.*)\n  \[(?P<logic>\w+) .* (?P<name>\S+)\]$")


class Logic(StrEnum):
    """The kinds of property, as NuSMV lists them."""

    INVARIANT = "Invar"
    CTL = "CTL"
    LTL = "LTL"
    PSL = "PSL"


class Property(NamedTuple):
    #: NuSMV's number for it.
    number: int
    logic: Logic
    formula: str

    @property
    def as_invariant(self) -> str | None:
        """`p`, if the property is `AG p` or `G p`, and `p` has no temporal operator."""
        globally = _GLOBALLY.fullmatch(self.formula)
        if self.logic not in (Logic.CTL, Logic.LTL) or not globally or _TEMPORAL_OPERATOR.search(globally["operand"]):
            return None
        return globally["operand"]


class SmvTask(JointTask):
    def __init__(self, path: Path, asked: Sequence[str], text: str, properties: Mapping[str, Property]) -> None:
        super().__init__(SMV, path, asked)
        self.text = text
        self.without_comments = _COMMENT.sub("", text)
        self.properties = properties

    def has_keyword(self, *keywords: str) -> bool:
        return re.search(rf"\b({'|'.join(keywords)})\b", self.without_comments) is not None


def load(path: Path, source: str, options: BaseOptions, folder: Path, context: Context) -> SmvTask:
    """`deadlock` is asked only if it is named, or if the model has no property."""
    text = source + "\n"
    properties = _parse_listing(_listing(path, text, context))
    usual = list(properties) if properties else [DEADLOCK]
    return SmvTask(path, chosen(options, usual, [DEADLOCK], path), text, properties)


def _listing(path: Path, text: str, context: Context) -> str:
    """NuSMV's list of the properties. It decides what is asked, so a part of it will not do."""
    # Flattening lists a module's properties for each of its instances, and builds no BDD yet.
    ran = session(text, "read_model; flatten_hierarchy", [f"show_property {OUTPUT}"], context)
    (listing,) = ran.outputs
    if "PROPERTY LIST" in listing and ran.is_complete:
        return listing
    error = _ERROR.search(ran.printed)
    if error is None:
        raise ran.stop
    raise InputError(error["cause"].strip()[:300], str(path), int(error["line"]) if error["line"] else None)


def _parse_listing(listing: str) -> dict[str, Property]:
    """A property without a `NAME` goes by its formula. A name that is taken gets the property's number."""
    properties: dict[str, Property] = {}
    for listed in _LISTED_PROPERTY.finditer(listing):
        if listed["logic"] not in list(Logic):
            continue
        number = int(listed["number"])
        formula = " ".join(listed["formula"].split())
        name = formula[:100] if listed["name"] == "N/A" else listed["name"]
        if name in properties or name == DEADLOCK:
            name = f"{name} #{number}"
        properties[name] = Property(number, Logic(listed["logic"]), formula)
    # Only `COMPUTE`, which claims nothing, may be passed over.
    entries = len(re.findall(r"(?m)^\d+ :", listing))
    if entries != len(properties) + listing.count("[Quantitative"):
        raise Undecided(Reason.UNSUPPORTED, "NuSMV lists a kind of property that is not known")
    return properties
