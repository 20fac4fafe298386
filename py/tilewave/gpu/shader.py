"""Loads shader files, and reads from them what Python needs so that nothing is declared twice.

Three directives are expanded, because drivers are slow or unwilling to do the same:

- `#import path` pastes another file, once.
- `#if NAME` or `#if !NAME`, with an optional `#else`, keeps lines by whether a constant is not 0.
- `#unroll NAME COUNT` repeats lines in blocks of their own with `const NAME` from 0, so that arrays
  can stay in registers.

The last two close with `#end`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path

_IN_WHEEL = files("tilewave") / "shaders"
SHADERS = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[3] / "shaders"

_IMPORT = re.compile(r"^#import (\S+)$", re.M)
_INNERMOST = re.compile(r"^ *#(unroll|if) (.+)\n((?:(?! *#(?:unroll|if) ).*\n)*?) *#end\n", re.M)
_ELSE = re.compile(r"^ *#else\n", re.M)
_CONSTANT = re.compile(r"^(const (\w+) = )(-?\w+?)(u?);", re.M)
_BINDING = re.compile(r"@binding\((\d+)\) var<[^>]+> (\w+):")
_ENTRY_POINT = re.compile(r"^@compute .*\nfn (\w+)", re.M)
_FIELD = re.compile(r"^ *(\w+): [iu]32,", re.M)


@dataclass(frozen=True)
class Shader:
    """WGSL ready to compile, with its integer constants and its bindings by name."""

    name: str
    code: str
    constants: Mapping[str, int]
    bindings: Mapping[str, int]

    @cached_property
    def params(self) -> tuple[str, ...]:
        return self.fields("Params")

    @cached_property
    def entry_points(self) -> tuple[str, ...]:
        return tuple(_ENTRY_POINT.findall(self.code))

    def fields(self, struct: str) -> tuple[str, ...]:
        """Return the names in a struct of 32-bit integers, in order."""
        (body,) = re.findall(rf"struct {struct} \{{(.*?)\}}", self.code, re.S)
        return tuple(_FIELD.findall(body))


@cache
def load_shader(name: str, **overrides: int) -> Shader:
    """Return `shaders/<name>.wgsl`, with new values for some of its integer constants."""
    code, constants = settle_constants(name, read_source(name, ".wgsl"), _CONSTANT, overrides)
    return Shader(
        name,
        expand(code, constants, "const {} = {}u;"),
        constants,
        {variable: int(slot) for slot, variable in _BINDING.findall(code)},
    )


def read_source(name: str, suffix: str) -> str:
    """Return a shader file with its imports pasted in."""
    seen: set[str] = set()

    def paste(path: str) -> str:
        if path in seen:
            return ""
        seen.add(path)
        text = (SHADERS / f"{path}{suffix}").read_text(encoding="utf-8")
        return _IMPORT.sub(lambda match: paste(match[1]), text)

    return paste(name)


def settle_constants(
    name: str, source: str, declaration: re.Pattern[str], overrides: Mapping[str, int]
) -> tuple[str, dict[str, int]]:
    """Return the source with `overrides` applied, and its integer constants.

    `declaration` captures the text before a value, the name, the value and its suffix.
    """

    def override(match: re.Match[str]) -> str:
        return f"{match[1]}{overrides.get(match[2], match[3])}{match[4]};"

    code = declaration.sub(override, source)
    constants = {
        constant: int(value, 0)
        for _, constant, value, _ in declaration.findall(code)
        if value.lstrip("-")[0].isdigit()
    }
    if unknown := overrides.keys() - constants.keys():
        raise KeyError(f"{name} has no constant {unknown.pop()}")
    return code, constants


def expand(code: str, constants: Mapping[str, int], counter: str) -> str:
    """Carry out `#if` and `#unroll`. `counter` formats the declaration of a name and a number."""

    def carry_out(match: re.Match[str]) -> str:
        directive, argument, body = match.groups()
        if directive == "if":
            chosen, *otherwise = _ELSE.split(body)
            holds = bool(constants[argument.lstrip("!")]) != argument.startswith("!")
            return chosen if holds else "".join(otherwise)
        variable, count = argument.split()
        turns = range(constants[count])
        return "".join(f"{{ {counter.format(variable, turn)}\n{body}}}\n" for turn in turns)

    while _INNERMOST.search(code):
        code = _INNERMOST.sub(carry_out, code)
    return code
