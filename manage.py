#!/usr/bin/env python
"""The `secondkey` command, for a checkout."""

from governance.cli import main

if __name__ == "__main__":
    main()
