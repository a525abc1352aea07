name: harbour
version: 0.1.0
include:
  - manifest/*.yaml
  - ../common/*.yaml
