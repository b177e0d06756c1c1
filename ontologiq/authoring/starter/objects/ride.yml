# yaml-language-server: $schema=../target/schemas/object.json
object: ride
description: One hire, from unlocking to return.
source:
  table: rides
identity: [ride_id]

read:
  roles: [support, finance]

properties:
  - {name: started_at, type: timestamp, column: started_at}
  - {name: fare, type: decimal, column: fare}
  - {name: refundable, type: decimal, sql: fare - refunded}

# The first condition that is true wins.
state:
  finished: returned_at is not null
  overdue: started_at < now() - 12h
  else: under_way

relations:
  rider:
    type: belongs_to
    target: rider

actions:
  - name: refund
    description: Give back part or all of the fare.
    requires: state == 'finished' and amount <= refundable
    params:
      - {name: amount, type: decimal, required: true, minimum: 0.01}
      - {name: reason, type: string, required: true, enum: [broken_bike, full_dock, goodwill]}
    policy:
      roles: [support]
    approval:
      required: true
      when: amount > 5 or reason == 'goodwill'
    limits:
      - {sum: amount, maximum: 50, per: agent, period: 1d}
    effect:
      type: webhook
      url: "{{ env.BILLING_API }}/rides/{ride_id}/refunds"
