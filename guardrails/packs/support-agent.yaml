# For an agent that answers customers and can refund, cancel and send mail.
policies:
  - name: Large refunds and credits
    policy_type: tool_restriction
    target: ["*refund*", issue_credit*, send_certificate]
    except: [get_*, list_*, search_*, propose_*, traverse_*]
    when: amount > 100 OR amount < 0
    severity: high

  - name: Closing accounts
    policy_type: tool_restriction
    target: [delete_*, close_account*, cancel_subscription*]
    severity: high

  - name: Changing how a customer signs in
    policy_type: tool_restriction
    target: [reset_password*, change_email*, update_email*, disable_mfa*]
    severity: critical

  - name: Card and identity numbers
    policy_type: column_restriction
    target: [customers.card_number, customers.ssn, customers.password*]
    effect: deny
    severity: critical

  - name: No direct changes to tables
    policy_type: table_restriction
    target: "*"
    access: write
    effect: deny

  - name: No shell
    policy_type: command_restriction
    target: "*"
    effect: deny
    severity: high
