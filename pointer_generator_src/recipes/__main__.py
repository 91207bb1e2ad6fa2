"""`bookkeeping MODULE FUNCTION ARGUMENTS...` in a recipe calls that function of this package.

A result of true or false becomes the exit status, and any other is printed.
"""

import sys
from importlib import import_module

from ..text.errors import plain_errors

with plain_errors():
    module, function, *arguments = sys.argv[1:]
    result = getattr(import_module(f".{module}", __package__), function)(*arguments)
    if isinstance(result, bool):
        sys.exit(not result)
    if result is not None:
        print(result)
