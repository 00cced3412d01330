"""Answers the SMT-LIB script on standard input with Bitwuzla, whose wheel has no command of its own."""

import sys

import bitwuzla

parser = bitwuzla.Parser(bitwuzla.TermManager(), bitwuzla.Options())
parser.parse(sys.stdin.read(), parse_only=False, parse_file=False)
