version: v2
modules:
  - path: proto
lint:
  use: [STANDARD]
  except: [SERVICE_SUFFIX]
  ignore_only:
    # Stream carries the same Frame both ways.
    RPC_REQUEST_RESPONSE_UNIQUE: [proto/taograph/v1/taograph.proto]
    RPC_REQUEST_STANDARD_NAME: [proto/taograph/v1/taograph.proto]
    RPC_RESPONSE_STANDARD_NAME: [proto/taograph/v1/taograph.proto]
breaking:
  use: [FILE]
