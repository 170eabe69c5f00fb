"""docs/findings.md, made from the definitions: `python -m sitecanon.check.output.reference > docs/findings.md`."""

from sitecanon.check.findings import GROUPS

_INTRODUCTION = """# Findings

What [`sitecanon check` and `sitecanon verify`](checking.md) report. An error gives exit status 1, and a warning does
not. `--ignore CODE` leaves a code out.

<!-- Made by: python -m sitecanon.check.output.reference > docs/findings.md -->
"""


def reference_page() -> str:
    parts = [_INTRODUCTION]
    for title, kinds in GROUPS.items():
        parts.append(f"## {title}\n")
        for kind in kinds:
            message, mend = kind.message.format("…"), kind.mend.replace("&", "&amp;")
            parts.append(f"### {kind.code}\n\n**{kind.severity.title()}:** {message}\n\n{kind.why} {mend}\n")
    return "\n".join(parts)


if __name__ == "__main__":
    print(reference_page(), end="")
