"""The manual's quick examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
MODELS = ("deepset/roberta-base-squad2", "dslim/bert-base-NER", "google-t5/t5-small")


def blocks(language):
    fenced = re.compile(rf"```{language}\n(.*?)```", re.DOTALL)
    return [block for page in PAGES for block in fenced.findall(page.read_text("utf-8"))]


@pytest.mark.hub
@pytest.mark.parametrize("code", blocks("python"), ids=range(len(blocks("python"))))
def test_python_examples(code, published, capsys):
    [*map(published, MODELS)]
    exec(code, {})
    assert re.search(r"vet.*Lovelace.*Bonne", capsys.readouterr().out, re.DOTALL)


@pytest.mark.hub
def test_the_first_commands_of_the_readme(published, command):
    [*map(published, MODELS)]
    for line, wanted in zip(
        blocks("sh")[1].splitlines(), ("dusk", "London", "maison"), strict=True
    ):
        assert wanted in command(*shlex.split(line)[1:])[1]


def test_every_option_in_the_manual_exists():
    from typer.main import get_command

    from trivium.cli import app

    commands = get_command(app).commands
    for name, rest in re.findall(r"^ *trivium ([\w-]+)(.*)", "".join(blocks("sh")), re.MULTILINE):
        known = {option for parameter in commands[name].params for option in parameter.opts}
        assert set(re.findall(r" (--[\w-]+)", rest)) <= known
    assert all(f"Example: trivium {name}" in own.help for name, own in commands.items())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            assert re.search(rf"(?im)^#+ {anchor.replace('-', '.')}$", target.read_text("utf-8"))
