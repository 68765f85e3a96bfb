package: rest
output: server.gen.go
generate:
  models: true
  echo5-server: true
  strict-server: true
compatibility:
  always-prefix-enum-values: true
output-options:
  overlay: {path: codegen/overlay.yaml}
  name-normalizer: ToCamelCaseWithInitialisms
  prefer-skip-optional-pointer: true
