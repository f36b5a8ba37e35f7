boards:
  listen: 127.0.0.1:@PORT@
  redis: true
  hash: murmur
  distribution: ketama
  # Only the part of a key between braces is hashed, if it has one.
  hash_tag: "{}"
  # Ejecting a silent server would start empty copies of its boards on the others.
  auto_eject_hosts: false
  timeout: 2000
  # Keys are placed by the name at the end, so a server can move without moving any.
  servers:
    - 127.0.0.1:@BASE+1@:1 shard1
    - 127.0.0.1:@BASE+2@:1 shard2
    - 127.0.0.1:@BASE+3@:1 shard3
