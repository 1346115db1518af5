"""Small specifications: written ones, random ones, and their verdicts by an interpreter that shares no code with Verijury."""

import random
from types import SimpleNamespace

from support import ROOT

ACCESS = ROOT / "examples" / "scr" / "access-control.scr"
FIVE = ("induction", "search", "nusmv", "pdr", "spin")
BOILER = """spec Boiler
const Hot = 6
type Switch = {Off, On}
monitored mHeat : 0..9 = 0
monitored mKey : Switch = Off
mode mcState : {Cold, Warm, Boiling} = Cold
term tAlarms : 0..3 = 0
controlled cValve : Switch = Off
assume Slow: mHeat' - mHeat <= 1 and mHeat - mHeat' <= 1

transitions mcState
| from    | event            | to      |
|---------|------------------|---------|
| Cold    | @T(mHeat >= 3)   | Warm    |
| Warm    | @T(mHeat >= Hot) | Boiling |
| Warm    | @F(mHeat >= 3)   | Cold    |
| Boiling | @F(mHeat >= Hot) | Warm    |

events tAlarms by mcState
| modes | event                                 | value       |
| Warm  | @T(mHeat >= Hot) when not tAlarms = 3 | tAlarms + 1 |
| *     | @T(mKey = On)                         | 0           |

conditions cValve by mcState
| modes      | condition   | value |
|------------|-------------|-------|
| Cold, Warm | true        | Off   |
| Boiling    | mKey = Off  | On    |
| Boiling    | mKey != Off | Off   |

assert Vents: mHeat >= Hot and mKey = Off => cValve = On
assert KeyCloses: @T(mKey = On) => cValve' = Off
assert FewAlarms: tAlarms < 2
"""
BOILER_VERDICTS = {"Vents": "true", "KeyCloses": "true", "FewAlarms": "false", "range": "true"}


def saved(folder, text, name="spec.scr"):
    (folder / name).write_text(text)
    return folder / name


def verdicts(result):
    """The verdict on each property, as text."""
    return {name: verdict.value for name, verdict in result.properties.items()}


class RandomSpec:
    """Each expression is a pair: its text, and a function of the old and the new state."""

    def __init__(self, seed):
        self.dice = dice = random.Random(seed)
        domains = [[False, True], [0, 1, 2], [-2, -1, 0], ["A", "next", "On"], ["On", "do"], [254, 255, 256]]
        names = [f"m{n}" for n in range(dice.randint(1, 2))], ["mode", "count", "X"][: dice.randint(1, 3)]
        self.inputs, self.types = names[0], {name: dice.choice(domains) for name in names[0] + names[1]}
        self.types["mode"] = domains[3]
        self.initial = {name: dice.choice(own) for name, own in self.types.items()}
        self.tables, blocks = [], []
        for name in names[1]:
            blocks.append(self._table(name, [*self.inputs, *(table.name for table in self.tables)]))
        dice.shuffle(blocks)
        self.assumptions = [self._claim(0.8) for _ in range(dice.choice((0, 0, 1)))]
        self.assumptions = [
            assumption for assumption in self.assumptions if assumption[2] or assumption[1](self.initial, None)
        ]
        self.assertions = {f"P{n}": self._claim(0.4) for n in range(5)}
        lines = [
            f"{'monitored' if name in self.inputs else 'mode' if name == 'mode' else 'term'} {name} : {self._type(own)} = {self._word(self.initial[name])}"
            for name, own in self.types.items()
        ]
        lines += [f"assume Given: {assumption[0]}" for assumption in self.assumptions]
        self.text = "\n".join(
            [*lines, *blocks, *(f"assert {name}: {claim[0]}" for name, claim in self.assertions.items())]
        )

    @staticmethod
    def _word(value):
        return str(value).lower() if isinstance(value, bool) else str(value)

    @staticmethod
    def _type(own):
        return {bool: "bool", int: f"{own[0]}..{own[-1]}", str: f"{{{', '.join(map(str, own))}}}"}[type(own[0])]

    def _value(self, domain, names, primed):
        dice, kind = self.dice, type(domain[0])
        alike = [name for name in names if type(self.types[name][0]) is kind]
        if not alike or dice.random() < 0.5:
            value = dice.choice(domain)
            return self._word(value), lambda old, new: value
        text, read = self._variable(dice.choice(alike), primed)
        if kind is int and dice.random() < 0.6:
            return dice.choice(
                [(f"{text} + 1", lambda o, n: read(o, n) + 1), (f"1 - -{text} * 2", lambda o, n: 1 + read(o, n) * 2)]
            )
        return text, read

    def _variable(self, name, primed):
        if name in primed and self.dice.random() < 0.5:
            return f"{name}'", lambda old, new: new[name]
        return name, lambda old, new: old[name]

    def _test(self, names, primed=(), depth=2):
        dice, roll = self.dice, self.dice.random()
        if primed and roll < 0.3:
            (text, test), letter = self._test(primed, (), depth - 1), dice.choice("TFC")
            rule = {"T": lambda a, b: not a and b, "F": lambda a, b: a and not b, "C": lambda a, b: a != b}[letter]
            return f"@{letter}({text})", lambda old, new: rule(test(old, None), test(new, None))
        if depth > 0 and roll < 0.7:
            (left, a), (right, b) = (self._test(names, primed, depth - 1) for _ in range(2))
            rules = {
                "and": lambda a, b: a and b,
                "OR": lambda a, b: a or b,
                "=>": lambda a, b: not a or b,
                "<=>": lambda a, b: a == b,
            }
            rules |= {"or not": lambda a, b: a or not b} | ({"when": rules["and"]} if primed else {})
            rule = rules[word := dice.choice(sorted(rules))]
            return f"({left} {word} {right})", lambda old, new: rule(a(old, new), b(old, new))
        name = dice.choice(names)
        (left, a), (right, b) = self._variable(name, primed), self._value(self.types[name], names, primed)
        rules = {"=": lambda a, b: a == b, "!=": lambda a, b: a != b}
        rules |= {"<": lambda a, b: a < b, ">=": lambda a, b: a >= b} if type(self.types[name][0]) is int else {}
        rule = rules[word := dice.choice(sorted(rules))]
        return f"{left} {word} {right}", lambda old, new: rule(a(old, new), b(old, new))

    def _claim(self, on_steps):
        names = list(self.types)
        text, test = self._test(names, names if self.dice.random() < on_steps else ())
        more, other = self._test(names, depth=1)
        return f"{text} or {more}", lambda old, new: test(old, new) or other(old, new), "'" in text or "@" in text

    def _table(self, name, earlier):
        dice, domain = self.dice, self.types[name]
        kind = "transitions" if name == "mode" else dice.choice(("events", "events", "conditions"))
        has_modes = name == "mode" or dice.random() < 0.5
        scope = (earlier, ()) if kind == "conditions" else (list(self.types), earlier)
        rows, lines = [], []
        for _ in range(dice.randint(1, 4)):
            modes = dice.sample(self.types["mode"], dice.randint(0, 2)) if has_modes else []
            (text, test), (word, value) = self._test(*scope, depth=1), self._value(domain, *scope)
            rows.append((modes, test, value))
            lines.append(f"| {', '.join(modes) or '*'} " * has_modes + f"| {text} | {word} |")
        table = SimpleNamespace(name=name, kind=kind, rows=rows)
        if kind == "conditions" and (offered := self._offered(table, None, self.initial)):
            if offered[0] not in domain:
                return self._table(name, earlier)
            self.initial[name] = offered[0]
        self.tables.append(table)
        header = "| from | event | to |" if name == "mode" else "| modes " * has_modes + f"| {kind[:-1]} | value |"
        return "\n".join([f"{kind} {name}" + " by mode" * (has_modes and name != "mode"), header, *lines])

    @staticmethod
    def _offered(table, old, new):
        old = new if table.kind == "conditions" else old
        return [
            value(old, new)
            for modes, test, value in table.rows
            if (not modes or old["mode"] in modes) and test(old, new)
        ]

    def steps(self, old):
        news = [old | {name: value} for name in self.inputs for value in self.types[name] if value != old[name]]
        for table in self.tables:
            news = [
                new | {table.name: value}
                for new in news
                for value in self._offered(table, old, new) or [old[table.name]]
            ]
        return [
            new
            for new in news
            if all(test(old, new) if on_steps else test(new, None) for _, test, on_steps in self.assumptions)
        ]

    def is_typed(self, state):
        return all(value in self.types[name] for name, value in state.items())

    def explore(self):
        """The verdicts, and the reachable states."""
        states, broken = [self.initial], set()
        for old in states:
            broken |= {
                name for name, (_, test, on_steps) in self.assertions.items() if not on_steps and not test(old, None)
            }
            for new in self.steps(old):
                if not self.is_typed(new):
                    broken.add("range")
                    continue
                broken |= {
                    name for name, (_, test, on_steps) in self.assertions.items() if on_steps and not test(old, new)
                }
                states += [new] * (new not in states)
        return {name: "false" if name in broken else "true" for name in (*self.assertions, "range")}, states

    def flaws(self):
        """The variables with an overlap or a gap, over all well-typed steps."""
        states, found = [{}], set()
        for name, own in self.types.items():
            states = [state | {name: value} for state in states for value in own]
        for old in (
            state for state in states if all(on_steps or test(state, None) for _, test, on_steps in self.assumptions)
        ):
            for new in filter(self.is_typed, self.steps(old)):
                for table in self.tables:
                    count = len(set(self._offered(table, old, new)))
                    found |= {("overlap", table.name)} if count > 1 else set()
                    found |= {("gap", table.name)} if not count and table.kind == "conditions" else set()
        return found
