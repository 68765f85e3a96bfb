"""Runs the module MAIN from the folder ROOT, with the arguments on standard input."""
import sys

sys.path[:] = [sys.argv[1]] + [entry for entry in sys.path if entry]
import os  # noqa: E402
import runpy  # noqa: E402

from ansible.module_utils import basic  # noqa: E402

root, main = sys.argv[1:]
del sys.argv[1:]
os.utime(root)
basic._ANSIBLE_ARGS, basic._ANSIBLE_PROFILE = sys.stdin.buffer.read(), "legacy"
runpy.run_module(main, {"_module_fqn": main, "_modlib_path": root}, "__main__", True)
