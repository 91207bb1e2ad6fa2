"""The recipes' settings: their names, a preset's values, and what a user has changed."""

import difflib
import os
import re
import subprocess
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from ..options import TASK_OPTIONS, USER_OPTIONS, RewriteOptions, SearchOptions
from ..text.declaring import declared
from ..text.errors import InputError, flag

PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the recipes inside the package, and a checkout beside it.
SCRIPTS = PACKAGE / "scripts" if (PACKAGE / "scripts").is_dir() else PACKAGE.parent / "scripts"
PRESETS = SCRIPTS / "presets"
_BASE = PRESETS / "xsum.sh"  # it lists every setting

_DECLARATION = re.compile(r'^: "\$\{([A-Z]\w*):=(.*?)\}"', re.MULTILINE)
_WHOLE_NUMBER = r"-?(0|[1-9]\d*)"  # bash would read 010 as eight
_NUMBER = r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
# Any other setting is of the kind that its default shows.
_FRACTIONAL = ("COPYABLE_SHARE", "MINUTES", "COVERAGE_WEIGHT", "SCHEDULED_SAMPLING", "WORD_DROPOUT")
_SEARCHES = {
    "whole": declared(SearchOptions),
    "rewrite": declared(RewriteOptions),
    "task": TASK_OPTIONS,
}


def declared_settings(preset: Path | None = None) -> dict[str, str]:
    """Each setting with its default as written. A user's own `preset` may declare more."""
    files = [_BASE] if preset is None else [preset, _BASE]
    text = "\n".join(file.read_text(encoding="utf-8") for file in files)
    search = {name.upper(): _as_setting(each.default) for name, each in USER_OPTIONS.items()}
    return dict(_DECLARATION.findall(text)) | search


def _as_setting(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


def require_known(name: str, known: Collection[str]) -> None:
    if name in known:
        return
    near = difflib.get_close_matches(name, known)
    near += [other for other in known if name in other.split("_") and other not in near]
    advice = f"did you mean {' or '.join(near[:4])}?" if near else "--help-settings lists them"
    raise InputError(f"{name} is not a setting; {advice}")


def check_value(name: str, value: str, default: str) -> None:
    """Bash would take any word for the number 0, and anything but "no" for "yes"."""
    if default in ("yes", "no"):
        pattern, kind = "yes|no", "yes or no"
    elif name in ("UPDATES", "UPDATES_PER_CHECKPOINT", "ADAPTER_RANK", "BATCHES_PER_UPDATE"):
        pattern, kind = f"{_WHOLE_NUMBER}|auto", "a whole number or auto"
    elif re.fullmatch(_WHOLE_NUMBER, default) and name not in _FRACTIONAL:
        pattern, kind = _WHOLE_NUMBER, "a whole number"
    elif re.fullmatch(_NUMBER, default):
        pattern, kind = _NUMBER, "a number"
    else:
        return
    if not re.fullmatch(pattern, value):
        raise InputError(f"{name}={value} must be {kind}")


def preset_values(preset: Path) -> dict[str, str]:
    """What each setting is if nothing overrides it. A preset is bash, so bash reads it."""
    names = list(declared_settings(preset))
    script = 'scripts=$1; source "$2" >&2; source "$3"; for n in "${@:4}"; do echo "${!n}"; done'
    printed = subprocess.run(
        ["bash", "-c", script, "bash", SCRIPTS, preset, _BASE, *names],
        env={name: value for name, value in os.environ.items() if name not in names},
        stdout=subprocess.PIPE,
        text=True,
    ).stdout
    return dict(zip(names, printed.splitlines(), strict=False))


def overrides(preset: Path, environment: Mapping[str, str]) -> list[str]:
    """A checked line for each setting in which `environment` differs from the preset."""
    defaults, lines = declared_settings(), []
    for name, own in preset_values(preset).items():
        value = environment.get(name) or own  # an empty variable leaves it to the preset
        if value != own:
            check_value(name, value, defaults.get(name, ""))
            lines.append(f"{name}={value}" + (f" in place of {own}" if own else ""))
    return lines


def show(name: str, preset: str) -> str:
    return ", ".join([f"preset {name}", *overrides(Path(preset), os.environ)])


def listing() -> str:
    """Every setting in its group, with its value in three presets and what it means."""
    presets = ("small", "bart", "xsum")
    values = [preset_values(PRESETS / f"{preset}.sh") for preset in presets]

    def row(name: str, cells: Iterable[str], meaning: str) -> str:
        return f"  {name:<26}{''.join(f'{cell:<19}' for cell in cells)}{meaning}".rstrip()

    lines = [row("--set NAME=VALUE", presets, "")]
    for group in _BASE.read_text(encoding="utf-8").split("\n\n")[1:]:
        title, *declarations = group.splitlines()
        lines += ["", title.removeprefix("# ")]
        for declaration in declarations:
            (name, _), meaning = (
                _DECLARATION.findall(declaration)[0],
                declaration.partition(" # ")[2],
            )
            option = USER_OPTIONS.get(name.lower())
            meaning = meaning or (option.help if option else "")
            lines.append(row(name, (each[name] or "-" for each in values), meaning))
    return "\n".join(lines)


def search_flags(kind: str) -> str:
    """The search settings as flags: pgsum's for a pipeline, or those that our task adds."""
    flags = []
    for each in _SEARCHES[kind]:
        value = os.environ.get(each.name.upper()) if each.help else None
        if value and each.kind is not bool:
            flags += [flag(each.name), value]
        elif value == "yes" or (value and kind != "task"):
            flags.append(flag(each.name if value == "yes" else f"no_{each.name}"))
    return " ".join(flags)
