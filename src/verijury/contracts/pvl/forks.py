"""Threads that are forked: a class with `run` gets two tokens, and `fork` and `join` as methods that trade them."""

from verijury.contracts.cursor import unsupported
from verijury.contracts.pvl.tree import RESOURCE, VOID, Node, Program, Routine, Variable, use

#: No name of the user's has a space.
SUFFIX = " thread"


def declare_forks(program: Program) -> None:
    """Before names are resolved."""
    for run in _runs(program):
        for name, kind, own in (
            *((n, "predicate", RESOURCE) for n in ("idle", "running")),
            *((n, "method", VOID) for n in ("fork", "join")),
        ):
            result = Variable("", own, "result")
            program.routines.append(
                Routine(name + SUFFIX, run.owner, kind, (0, 0), run.this, result, [], [], [], [], None)
            )


def specify_forks(program: Program) -> None:
    """Once the contract of `run` has its types. A new object is idle."""
    at = Node("list")
    for run in _runs(program):
        own = {
            one.name.removesuffix(SUFFIX): one
            for one in program.routines
            if one.owner == run.owner and SUFFIX in one.name
        }
        if old := next((one for clause in run.clauses for one in clause.below() if one.op == "old"), None):
            raise unsupported("`\\old` in the contract of `run`", old.span)

        def token(name: str, routine: Routine, own: dict[str, Routine] = own) -> Node:
            return at.new("instance", *(use(one, at) for one in [routine.this] if one), type=RESOURCE, ref=own[name])

        for name, keyword, before, after in (
            ("fork", "requires", "idle", "running"),
            ("join", "ensures", "running", "idle"),
        ):
            taken = (one.new(keyword, *one.args) for one in run.clauses if one.op in (keyword, "context_everywhere"))
            needed = at.new("requires", token(before, run), role=f"the thread may not be {before}")
            own[name].clauses = [needed, *taken, at.new("ensures", token(after, run))]
        for made in (one for one in program.routines if one.owner == run.owner and one.kind == "constructor"):
            if made.body:
                made.body = made.body.having(at.new("inhale", token("idle", made)), *made.body.args)
            if not any(one.ref is own["idle"] for clause in made.clauses for one in clause.below()):
                made.clauses += [at.new("ensures", token("idle", made))] * (not made.body or not _forks(made.body))


def _forks(body: Node) -> bool:
    return any(one.op == "invoke" and SUFFIX in one.ref.name for one in body.below())


def _runs(program: Program) -> list[Routine]:
    """None, unless the program speaks of threads."""
    is_used = any(
        SUFFIX in getattr(one.ref, "name", str(one.ref))
        for one in program.nodes()
        if one.op in ("call", "invoke", "instance")
    )
    own = (one for one in program.routines if one.name == "run" and one.kind == "method" and one.this)
    return [one for one in own if is_used and not (one.parameters or one.given or one.outputs)]
