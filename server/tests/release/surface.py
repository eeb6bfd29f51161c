"""Lists what the programs under test offer, one line for each thing that a user may rely on."""

import re
import subprocess

from harness import BIN


def flags(program, *command):
    """Lists each command and each of its flags, as --help shows them."""
    text = subprocess.check_output([BIN / program, *command, "--help"], text=True)
    name = " ".join([program, *command])
    lines = {name}
    for names in re.findall(r"^ {2,10}((?:--?[\w-]+,? +)+)", text.replace("\n", " \n"), re.M):
        lines |= {f"{name} {flag}" for flag in re.findall(r"-[\w-]+", names)}
    for subcommand in re.findall(r"^  (\w[\w-]*) ", text.partition("SUBCOMMANDS:")[2], re.M):
        lines |= flags(program, *command, subcommand)
    return lines


def metrics(server):
    """Lists each metric with its type and labels, after calls that bring them all into being."""
    server.client.call("Tokenize", ["123456", "no digits"], profile="digits")
    text = server.metrics_text()
    lines = set()
    for name, kind in re.findall(r"^# TYPE ((?:riffle|process)_\w+) (\w+)", text, re.M):
        labels = "".join(re.findall(rf"^{name}(?:_bucket)?(\{{.*\}})", text, re.M))
        lines.add(f"{name} {kind}")
        lines |= {f"{name} {kind} {label}" for label in re.findall(r'(\w+)="[^"]*"', labels)}
    return lines
