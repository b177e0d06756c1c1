"""Read a claim, propose a payment, and wait for its outcome.

Needs SECONDKEY_URL, and in SECONDKEY_TOKEN an adjuster of the claims project.
"""

from decimal import Decimal

from secondkey_client import Client, Proposed

with Client() as client:
    print(client.call("get_claim", {"claim_id": "501"}))
    payment = {"claim_id": "501", "amount": Decimal("900.00")}
    proposed = client.call("propose_claim_pay", payment, reason="The assessment is complete.")
    assert isinstance(proposed, Proposed)
    print(f"Approve or reject {proposed.proposal_id} in the console.", flush=True)
    proposal = client.wait(proposed.proposal_id)
    print(proposal.status, proposal.message)
