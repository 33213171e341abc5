"""Follows a command line as a shell would, without running anything."""

from toolledger.rules.effects.shell.command import Command, Program
from toolledger.rules.effects.shell.statements import Shell

__all__ = ["Command", "Program", "Shell"]
