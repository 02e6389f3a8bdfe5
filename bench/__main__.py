"""Measures everything in docs/performance.md, and prints it as Markdown. Run it with `make bench`."""

from bench import memory, noticing, readiness, requests, scaling, stacks, start_up

for section in (start_up, requests, stacks, scaling, memory, readiness, noticing):
    section.report()
