"""Runs `pulumi up` on the project in the working folder, without the Python language host."""

import runpy

from pulumi import automation


def program():
    runpy.run_path("__main__.py")


workspace = automation.LocalWorkspace(work_dir=".", program=program)
print(automation.Stack.select("test", workspace).up(color="never").stdout)
