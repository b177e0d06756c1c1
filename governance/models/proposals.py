from django.conf import settings
from django.db import models
from django.utils import timezone

from governance.models.agents import Agent
from governance.models.fields import ExactJSONField, new_id
from governance.models.queues import Queue


class Kind(models.TextChoices):
    ACTION = "action", "Ontology action"
    PROXIED = "proxied", "Proxied tool"
    READ = "read", "Ontology read"
    GUARDED = "guarded", "Guarded call"


class Status(models.TextChoices):
    PENDING = "pending_approval", "Waiting for approval"
    APPROVED = "approved", "Approved"
    EXECUTING = "executing", "Running"
    EXECUTED = "executed", "Done"
    FAILED = "effect_failed", "Not applied"
    UNKNOWN = "unknown", "Outcome unknown"
    REDEEMED = "redeemed", "Used by the agent"
    STALE = "stale", "No longer valid"
    REJECTED = "rejected", "Rejected"
    CANCELLED = "cancelled", "Cancelled"
    EXPIRED = "expired", "Expired"


class Severity(models.IntegerChoices):
    LOW = 0
    MEDIUM = 1
    HIGH = 2
    CRITICAL = 3


RUN_BY_WORKER = (Kind.ACTION, Kind.PROXIED)
WAITING = (Status.PENDING, Status.APPROVED)
OPEN = (*WAITING, Status.EXECUTING)


class Proposal(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)

    # The call. The digest covers exactly these six.
    kind = models.CharField(max_length=10, choices=Kind)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="proposals", db_index=False)
    tool = models.CharField(max_length=255)
    arguments = ExactJSONField()
    cwd = models.TextField(blank=True)
    dialect = models.CharField(max_length=50, blank=True)
    digest = models.CharField(max_length=64)

    # How things stood when it was made.
    roles = ExactJSONField(default=list)
    attributes = ExactJSONField(default=dict)
    reason = models.TextField(blank=True, help_text="The agent's own, unverified words.")
    held_for = ExactJSONField(default=list)
    severity = models.PositiveSmallIntegerField(choices=Severity, default=Severity.MEDIUM)
    unattended = models.BooleanField(default=False)
    idempotency_key = models.CharField(max_length=255, blank=True)
    release_id = models.BigIntegerField()
    record = ExactJSONField(null=True)
    record_key = models.CharField(max_length=64, blank=True)
    definition = models.TextField(blank=True)
    fingerprint = models.CharField(max_length=64, blank=True)
    queues = models.ManyToManyField(Queue, through="Route", related_name="proposals")
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()

    # What became of it.
    status = models.CharField(max_length=20, choices=Status, default=Status.PENDING)
    decided_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    note = models.TextField(blank=True, help_text="The reviewer's words; the agent sees them.")
    detail = models.TextField(blank=True)
    result = ExactJSONField(null=True)
    # Sent again after an unknown outcome: only a success or a person can say how it ended.
    in_doubt = models.BooleanField(default=False)

    # The worker's claim.
    due_at = models.DateTimeField(null=True)
    lease = models.UUIDField(null=True)
    lease_until = models.DateTimeField(null=True)
    # Holds `record_key` from the last check until the outcome is known; unique, so that the
    # database keeps two proposals off one record.
    record_lock = models.CharField(max_length=64, null=True)

    class Meta:
        default_permissions = ("view",)
        constraints = [
            models.UniqueConstraint(
                fields=["record_lock"],
                condition=models.Q(record_lock__isnull=False),
                name="one_proposal_on_a_record",
            )
        ]
        indexes = [
            models.Index(fields=["status", "expires_at"], name="proposal_expiry"),
            models.Index(
                fields=["status", "-severity", "expires_at", "id"],
                condition=models.Q(status=Status.PENDING),
                name="proposal_inbox",
            ),
            models.Index(fields=["agent", "status"], name="proposal_agent_status"),
            models.Index(fields=["agent", "id"], name="proposal_agent"),
            models.Index(fields=["digest"], name="proposal_digest"),
            models.Index(fields=["tool", "finished_at"], name="proposal_tool"),
            models.Index(fields=["record_key", "status"], name="proposal_record"),
            models.Index(
                fields=["due_at"], condition=models.Q(due_at__isnull=False), name="proposal_due"
            ),
            models.Index(
                fields=["lease_until"],
                condition=models.Q(lease_until__isnull=False),
                name="proposal_lease",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.tool} ({str(self.pk)[-8:]})"

    @property
    def overdue(self) -> bool:
        return self.status in WAITING and self.expires_at <= timezone.now()


class Route(models.Model):
    """One queue whose consent a proposal needs."""

    proposal = models.ForeignKey(Proposal, models.CASCADE, related_name="routes", db_index=False)
    queue = models.ForeignKey(Queue, models.PROTECT, related_name="routes")
    # What the action asks for; the queue's own number applies where it is higher.
    approvers = models.PositiveSmallIntegerField(default=1)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["proposal", "queue"], name="one_route")]


class Approval(models.Model):
    """One person's consent to exactly this digest and fingerprint. Only the console writes it."""

    proposal = models.ForeignKey(Proposal, models.PROTECT, related_name="approvals")
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="approvals")
    digest = models.CharField(max_length=64)
    fingerprint = models.CharField(max_length=64, blank=True)
    with_totp = models.BooleanField(default=False)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()


class Outcome(models.TextChoices):
    """What one attempt showed."""

    APPLIED = "applied", "Applied"
    REFUSED = "refused", "Refused by the receiver"
    NOT_SENT = "not_sent", "Nothing was sent"
    SERVER_ERROR = "server_error", "The receiver reported a fault"
    NO_ANSWER = "no_answer", "Sent, with no usable answer"


class Attempt(models.Model):
    """Committed before anything is sent, so a crash leaves evidence: a row with no outcome."""

    proposal = models.ForeignKey(Proposal, models.PROTECT, related_name="attempts")
    worker = models.CharField(max_length=300)
    body = models.TextField()
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    outcome = models.CharField(max_length=20, choices=Outcome, blank=True)
    detail = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]
        default_permissions = ()
