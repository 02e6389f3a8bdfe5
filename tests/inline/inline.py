"""Runs the project in the working folder through the Automation API, which needs no language host.

The argument is `up`, or `preview` for one that must find no change.
"""

import os
import runpy
import sys

from pulumi import automation


def program():
    runpy.run_path("__main__.py")


workspace = automation.LocalWorkspace(work_dir=".", program=program)
stack = automation.Stack.select(os.environ["PULUMI_STACK"], workspace)
if sys.argv[1] == "up":
    print(stack.up(color="never").stdout)
else:
    print(stack.preview(color="never", expect_no_changes=True).stdout)
