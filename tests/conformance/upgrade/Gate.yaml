# `tests/suite/estate/gates.rs` has its waits, its failures and its secrets.
objectless: It lives only in state, so it writes nothing and cannot be listed or imported.
inputs:
  version: release-${name}
  triggers: [first]
  nodes: { selector: kubernetes.io/os=linux }
  expect:
    - { name: the run, actual: Completed, equals: Completed }
  soak: 0s
change:
  version: next-${name}
exempt:
  36: A read makes no request that could time out.
