# For an agent that queries a warehouse and must change nothing.
policies:
  - name: Tables are read-only
    policy_type: table_restriction
    target: "*"
    access: write
    effect: deny
    severity: high

  - name: Databases and schemas are read-only
    policy_type: database_restriction
    target: "*"
    access: write
    effect: deny
    severity: high

  - name: Writing files
    policy_type: filesystem_restriction
    target: "*"
    except: [/tmp]
    access: write

  - name: Stored passwords
    description: Add your own sensitive columns here, as table.column.
    policy_type: column_restriction
    target: [users.password*, accounts.password*, pg_authid.*, pg_shadow.*]
    effect: deny
    severity: critical

  - name: Reaching other machines
    description: List your warehouse and your own domains under except.
    policy_type: network_restriction
    target: "*"
    except: [localhost, 127.0.0.0/8, "::1"]
