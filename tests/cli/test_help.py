import re

import pytest
from click.testing import CliRunner

from validtree.cli.main import COMMANDS, main


def help_of(*words):
    result = CliRunner().invoke(main, [*words, "--help"], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def test_the_help_leads_to_cluster_and_lists_every_command_once():
    text = help_of()
    assert re.findall(r"validtree ([a-z]+) ", text)[0] == "cluster"
    assert re.findall(r"^  ([a-z-]+)  +[A-Z]", text.partition("Start here")[2], re.M) == [*COMMANDS]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_shows_an_example_and_every_option(name):
    text = help_of(name)
    assert f"  validtree {name} " in text.partition("Example")[2]
    flags = [flag for x in main.get_command(None, name).params for flag in x.opts if flag[0] == "-"]
    listed = re.findall(r"^  (?:(-\w), )?(--[\w-]+)", text.partition("\nOptions:")[2], re.M)
    assert sorted(flag for pair in listed for flag in pair if flag) == sorted(
        [*flags, "-h", "--help"]
    )


def test_a_commands_own_options_come_before_the_shared_ones():
    text = help_of("cluster")
    marks = "  --n-clusters", "Output:", "  -o,", "Cutting", "  --best", "Reading", "  --metric"
    places = [text.index(f"\n{words}") for words in marks]
    assert places == sorted(places)
