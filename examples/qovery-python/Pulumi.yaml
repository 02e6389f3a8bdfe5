name: qovery-python
runtime:
  name: python
  options:
    virtualenv: venv
description: Staging and production for one application, each with a database and a nightly job.
