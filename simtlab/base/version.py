"""The version, for the layers that may not import the package's own module."""

VERSION = "0.1.0"
