version: "2"

run:
  relative-path-mode: gomod
  allow-parallel-runners: true
  build-tags: [servers]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    # No misspell: the project is written in British English around American API names.
  exclusions:
    presets:
      - std-error-handling
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
          arguments: [disable-stuttering-check]
    # The layers, from the bottom; tests may import anything. Each names all that it may import of this
    # module. An internal package is held to the rule of the layer whose files have it, so it opens no
    # way up. A new one is at the bottom until it is given a layer, there and in the exceptions under kcv.
    depguard:
      rules:
        kcv:
          files:
            - ${base-path}/kcv/*.go
            - ${base-path}/internal/**
            - "!${base-path}/internal/{dburl,move}/**"
            - "!${base-path}/internal/{meta,quota}/**"
            - "!${base-path}/internal/{backupfile,layout,lookup,multidb,types,value}/**"
            - "!${base-path}/internal/{core,op,peer}/**"
            - "!${base-path}/internal/{link,oldtable,pb,route,socket,stream,wire}/**"
            - "!${base-path}/internal/{atlas,cluster,console,region}/**"
            - "!${base-path}/internal/{binlog,catalogfile,demo,edgefile,graphfile,importer,textfile}/**"
            - "!${base-path}/internal/{faultnet,localdb,test*}/**"
            - "!$test"
          list-mode: lax
          deny: &module
            - {pkg: github.com/taograph/taograph, desc: &down imports point down the layers only}
          allow:
            - &backoff github.com/taograph/taograph/internal/backoff
            - &bridge github.com/taograph/taograph/internal/bridge
            - &brisk github.com/taograph/taograph/internal/brisk
            - &commitid github.com/taograph/taograph/internal/commitid
            - &crew github.com/taograph/taograph/internal/crew
            - &enc github.com/taograph/taograph/internal/enc
            - &fault github.com/taograph/taograph/internal/fault
            - &fdlimit github.com/taograph/taograph/internal/fdlimit
            - &lazy github.com/taograph/taograph/internal/lazy
            - &loglimit github.com/taograph/taograph/internal/loglimit
            - &reason github.com/taograph/taograph/internal/reason
            - &seal github.com/taograph/taograph/internal/seal
            - &valid github.com/taograph/taograph/internal/valid
        back-ends:
          files: ["${base-path}/kcv/*/**", "${base-path}/internal/{dburl,move}/**", "!$test"]
          list-mode: lax
          deny: *module
          allow: [
            *backoff, *bridge, *brisk, *commitid, *crew, *enc, *fault, *fdlimit, *lazy, *loglimit, *reason, *seal, *valid,
            &kcv github.com/taograph/taograph/kcv$,
            &dburl github.com/taograph/taograph/internal/dburl,
            &move github.com/taograph/taograph/internal/move,
          ]
        tenant:
          files: ["${base-path}/tenant/**", "${base-path}/internal/{meta,quota}/**", "!$test"]
          list-mode: lax
          deny: *module
          allow: [
            *backoff, *bridge, *brisk, *commitid, *crew, *enc, *fault, *fdlimit, *lazy, *loglimit, *reason, *seal, *valid, *kcv, *dburl, *move,
            &tenant github.com/taograph/taograph/tenant,
            &meta github.com/taograph/taograph/internal/meta,
            &quota github.com/taograph/taograph/internal/quota,
          ]
        graph:
          files: ["${base-path}/graph/**", "${base-path}/internal/{backupfile,layout,lookup,multidb,types,value}/**", "!$test"]
          list-mode: lax
          deny: *module
          allow: [
            *backoff, *bridge, *brisk, *commitid, *crew, *enc, *fault, *fdlimit, *lazy, *loglimit, *reason, *seal, *valid, *kcv, *dburl, *move, *tenant, *meta, *quota,
            &graph github.com/taograph/taograph/graph,
            &backupfile github.com/taograph/taograph/internal/backupfile,
            &layout github.com/taograph/taograph/internal/layout,
            &lookup github.com/taograph/taograph/internal/lookup,
            &multidb github.com/taograph/taograph/internal/multidb,
            &types github.com/taograph/taograph/internal/types,
            &value github.com/taograph/taograph/internal/value,
          ]
        tao:
          files: ["${base-path}/tao/**", "${base-path}/internal/{core,op,peer}/**", "!$test"]
          list-mode: lax
          deny: *module
          allow: [
            *backoff, *bridge, *brisk, *commitid, *crew, *enc, *fault, *fdlimit, *lazy, *loglimit, *reason, *seal, *valid, *kcv, *dburl, *move, *tenant, *meta, *quota,
            *graph, *backupfile, *layout, *lookup, *multidb, *types, *value,
            &tao github.com/taograph/taograph/tao,
            &core github.com/taograph/taograph/internal/core,
            &op github.com/taograph/taograph/internal/op,
            &peer github.com/taograph/taograph/internal/peer,
          ]
        # The catalogue is written on graph: never on kcv, or on the layout of rows.
        catalog:
          files: ["${base-path}/catalog/**", "!$test"]
          list-mode: lax
          deny: *module
          allow: [
            *backoff, *bridge, *brisk, *commitid, *crew, *enc, *fault, *fdlimit, *lazy, *loglimit, *reason, *seal, *valid, *tenant, *quota, *graph, *value, *core,
            &catalog github.com/taograph/taograph/catalog,
          ]
        root:
          files: ["${base-path}/*.go", "!$test"]
          list-mode: lax
          deny: *module
          allow: [
            *backoff, *bridge, *brisk, *commitid, *crew, *enc, *fault, *fdlimit, *lazy, *loglimit, *reason, *seal, *valid, *kcv, *tenant, *meta, *graph, *tao, *core, *catalog,
            &mysql github.com/taograph/taograph/kcv/mysql,
            &pebble github.com/taograph/taograph/kcv/pebble,
          ]
        client:
          files: ["${base-path}/{client,migrate}/**", "${base-path}/internal/{link,oldtable,pb,route,socket,stream,wire}/**", "!$test"]
          list-mode: lax
          deny: *module
          allow: [
            *backoff, *bridge, *brisk, *commitid, *crew, *enc, *fault, *fdlimit, *lazy, *loglimit, *reason, *seal, *valid, *kcv, *dburl, *move, *tenant, *meta, *quota,
            *graph, *backupfile, *layout, *lookup, *multidb, *types, *value, *tao, *core, *op, *peer, *catalog,
            &client github.com/taograph/taograph/client,
            &link github.com/taograph/taograph/internal/link,
            &oldtable github.com/taograph/taograph/internal/oldtable,
            &pb github.com/taograph/taograph/internal/pb,
            &route github.com/taograph/taograph/internal/route,
            &socket github.com/taograph/taograph/internal/socket,
            &stream github.com/taograph/taograph/internal/stream,
            &wire github.com/taograph/taograph/internal/wire,
          ]
        server:
          files: ["${base-path}/server/**", "${base-path}/internal/{atlas,cluster,console,region}/**", "!$test"]
          list-mode: lax
          deny: *module
          allow: [
            *backoff, *bridge, *brisk, *commitid, *crew, *enc, *fault, *fdlimit, *lazy, *loglimit, *reason, *seal, *valid, *kcv, *dburl, *move, *tenant, *meta, *quota,
            *graph, *backupfile, *layout, *lookup, *multidb, *types, *value,
            *tao, *core, *op, *peer, *catalog, *client, *link, *oldtable, *pb, *route, *socket, *stream, *wire,
            github.com/taograph/taograph$,
            github.com/taograph/taograph/internal/atlas,
            github.com/taograph/taograph/internal/cluster,
            github.com/taograph/taograph/internal/console,
            github.com/taograph/taograph/internal/region,
          ]
        # What the commands and the tests are made of.
        top:
          files: ["${base-path}/internal/**", "!$test"]
          deny:
            - {pkg: github.com/taograph/taograph/cmd, desc: *down}
            - {pkg: github.com/taograph/taograph/bench, desc: *down}

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/taograph/taograph

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
