version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # Imports point inward: domain <- projections <- adapters <- cmd, scenarios.
    depguard:
      rules:
        domain:
          files: ["**/domain/**", "!$test"]
          deny:
            - {pkg: github.com/draftgate/draftgate/projections, desc: imports point inward}
            - {pkg: github.com/draftgate/draftgate/adapters, desc: imports point inward}
            - {pkg: github.com/nats-io, desc: the domain does no I/O}
            - {pkg: go.etcd.io/bbolt, desc: the domain does no I/O}
            - {pkg: net/http, desc: the domain does no I/O}
            - {pkg: net$, desc: the domain does no I/O}
            - {pkg: os, desc: the domain does no I/O}
        rules:
          files: ["**/domain/**", "!**/domain/engine/**", "!$test"]
          deny:
            - {pkg: github.com/draftgate/draftgate/domain/engine, desc: the engine runs the rules}
            - {pkg: crypto/rand, desc: randomness is an argument}
            - {pkg: math/rand, desc: randomness is an argument}
        projections:
          files: ["**/projections/**", "!$test"]
          deny:
            - {pkg: github.com/draftgate/draftgate/adapters, desc: imports point inward}
            - {pkg: github.com/nats-io, desc: a projection is fed through interfaces}
            - {pkg: net/http, desc: a projection is served by an adapter}
        product:
          files: ["**/domain/**", "**/projections/**", "**/adapters/**", "!$test"]
          deny:
            - {pkg: github.com/draftgate/draftgate/cmd, desc: imports point inward}
            - {pkg: github.com/draftgate/draftgate/scenarios, desc: imports point inward}
    forbidigo:
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After|AfterFunc|NewTimer|NewTicker|Tick)$', msg: time is an argument of the rules}
    revive:
      enable-default-rules: true
      rules:
        - {name: package-comments, disabled: false}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [forbidigo], path-except: '^domain/'}
      - {linters: [forbidigo], path: '^domain/engine/|_test\.go$'}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/draftgate/draftgate]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
