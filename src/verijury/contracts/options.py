"""The options that are particular to PVL and Viper."""

from dataclasses import dataclass

from verijury.core.options import BaseOptions, Flag, Scope, Setting, check_choice, option

ARRAY_ENCODINGS = ("domain", "sequence")
TRIGGER_LEVELS = ("0", "1", "2", "3", "minimal")


@dataclass(frozen=True, kw_only=True)
class ContractOptions(BaseOptions):
    """Both change how soon a proof is found and not what it proves, so any `verijury.toml` may set them."""

    arrays: str | None = option(
        None,
        Flag(
            Scope.SETUP,
            "for PVL: only this encoding of arrays",
            "|".join(ARRAY_ENCODINGS),
            setting=Setting((str,), is_harmless=True),
        ),
    )
    triggers: int | str | None = option(
        None,
        Flag(
            Scope.SETUP,
            "for PVL and Viper: only this choice of triggers",
            "|".join(TRIGGER_LEVELS),
            setting=Setting((str, int), is_harmless=True),
        ),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.arrays is not None:
            check_choice("arrays", self.arrays, ARRAY_ENCODINGS)
        if self.triggers is not None:
            check_choice("triggers", str(self.triggers), TRIGGER_LEVELS)
