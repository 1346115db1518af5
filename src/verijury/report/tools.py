"""The state of the tools and of the sandbox, as `verijury tools` shows it."""

from collections.abc import Sequence

from verijury.process.sandbox import Support
from verijury.report.escaping import printable
from verijury.tools.status import ToolStatus


def describe_tools(tools: Sequence[ToolStatus]) -> str:
    lines = []
    width = max(len(tool.name) for tool in tools) + 1
    for tool in tools:
        lines.append(f"{tool.name:<{width}} {tool.state:<8} {tool.version or '':<8} for {tool.purpose}")
        remarks = [_origin(tool), tool.problem, tool.advice, *(f"passed over {copy}" for copy in tool.passed_over)]
        lines += [f"{'':<{width}} {remark}" for remark in remarks if remark]
    return printable("\n".join(lines))


def _origin(tool: ToolStatus) -> str | None:
    if not tool.origin:
        return None
    return f"from {tool.origin}: {tool.path}" if tool.path else f"from {tool.origin}"


def describe_sandbox(support: Support) -> str:
    mechanisms = [
        "seccomp" if support.seccomp else "no seccomp",
        f"Landlock ABI {support.landlock}" if support.landlock else "no Landlock",
    ]
    gaps = "; ".join(support.gaps) or "nothing is lacking"
    return f"Sandbox ({', '.join(mechanisms)}): {gaps}"
