# The shared release of the test stack.
statusInterval: 2s
watch:
  # A test that needs an operator to itself labels its connectors, and installs its own release.
  selector: "!tests.weirgate.dev/own-operator"
allowed:
  images: ["localhost/*"]
  serviceAccounts: ["*/allowed"]
plugins:
  enabled: true
