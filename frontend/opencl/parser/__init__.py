"""Tokens to a syntax tree, by an LALR(1) grammar."""

from simtlab.frontend.opencl.parser.driver import parse_expression, parse_unit

__all__ = ["parse_expression", "parse_unit"]
