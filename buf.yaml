version: v2
modules:
  - path: proto
lint:
  use: [STANDARD, COMMENTS]
  # Match and MatchStream share MatchRequest and MatchResponse.
  except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_REQUEST_STANDARD_NAME, RPC_RESPONSE_STANDARD_NAME]
breaking:
  use: [FILE]
