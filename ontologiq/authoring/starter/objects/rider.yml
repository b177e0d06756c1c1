# yaml-language-server: $schema=../target/schemas/object.json
object: rider
description: Someone who hires bikes.
source:
  table: riders
identity: [rider_id]

read:
  roles: [support, finance]

properties:
  - {name: name, type: string, column: full_name}
  - {name: city, type: string, column: city}
  # No agent ever gets this value.
  - {name: phone, type: string, column: phone, sensitive: true}

relations:
  rides:
    type: has_many
    target: ride
