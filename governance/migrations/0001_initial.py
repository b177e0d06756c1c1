import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import governance.models.fields
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Draft',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
            ],
            options={
                'verbose_name_plural': 'draft',
                'managed': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Trial',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
            ],
            options={
                'managed': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Call',
            fields=[
                ('id', models.UUIDField(default=governance.models.fields.new_id, primary_key=True, serialize=False)),
                ('at', models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ('agent_id', models.BigIntegerField()),
                ('kind', models.CharField(max_length=10)),
                ('tool', models.CharField(max_length=255)),
                ('arguments', governance.models.fields.ExactJSONField()),
                ('cwd', models.TextField(blank=True)),
                ('dialect', models.CharField(blank=True, max_length=50)),
                ('roles', governance.models.fields.ExactJSONField(default=list)),
                ('verdict', models.CharField(max_length=10)),
                ('policies', governance.models.fields.ExactJSONField(default=list)),
                ('proposal_id', models.UUIDField(null=True)),
                ('reported', models.BooleanField(default=False)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='ClassFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=500, unique=True)),
                ('text', models.TextField()),
            ],
            options={
                'ordering': ['name'],
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='CountedUpTo',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('event_id', models.BigIntegerField(default=0)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='DraftAuthor',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('actor', models.CharField(max_length=400, unique=True)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='EngineSetting',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=500, unique=True)),
                ('setting', governance.models.fields.ExactJSONField(null=True)),
            ],
            options={
                'ordering': ['name'],
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Heartbeat',
            fields=[
                ('worker', models.CharField(max_length=300, primary_key=True, serialize=False)),
                ('at', models.DateTimeField()),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Message',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('channel', models.CharField(max_length=10)),
                ('address', models.CharField(max_length=254)),
                ('subject', models.TextField()),
                ('body', models.TextField()),
                ('tries', models.PositiveSmallIntegerField(default=0)),
                ('due_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='OntologySource',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=500, unique=True)),
                ('folder', models.TextField()),
                ('sources', models.JSONField()),
            ],
            options={
                'verbose_name': 'ontology',
                'verbose_name_plural': 'ontology',
                'ordering': ['name'],
                'permissions': [('view_records', "Can read the records of the ontology's objects")],
                'abstract': False,
                'default_permissions': ('view',),
            },
        ),
        migrations.CreateModel(
            name='PolicyNode',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=500, unique=True)),
                ('description', models.TextField(blank=True)),
                ('policy_type', models.CharField(default='keyword', max_length=100)),
                ('target', models.JSONField(default=list)),
                ('effect', models.CharField(choices=[('ask', 'Ask'), ('deny', 'Deny')], default='ask', max_length=10)),
                ('severity', models.CharField(choices=[('low', 'Low'), ('medium', 'Medium'), ('high', 'High'), ('critical', 'Critical')], default='medium', max_length=10)),
                ('access', models.CharField(choices=[('read', 'Read'), ('write', 'Write'), ('delete', 'Delete')], default='read', max_length=10)),
                ('exceptions', models.JSONField(blank=True, default=list)),
                ('tools', models.JSONField(blank=True, default=list)),
                ('roles', models.JSONField(blank=True, default=list)),
                ('when', models.TextField(blank=True)),
                ('queue', models.CharField(blank=True, max_length=200)),
                ('observe', models.BooleanField(default=False, verbose_name='observe only')),
            ],
            options={
                'verbose_name': 'policy',
                'verbose_name_plural': 'policies',
                'ordering': ['name'],
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='ProxiedServer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=40, unique=True)),
                ('folders', governance.models.fields.ExactJSONField(default=list)),
                ('first_listed_at', models.DateTimeField(null=True)),
                ('problem', models.TextField(blank=True, help_text='Why the worker cannot reach it.')),
                ('left_out', governance.models.fields.ExactJSONField(default=list, help_text='Its tools that cannot be offered, and why.')),
            ],
            options={
                'ordering': ['name'],
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Queue',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200, unique=True)),
                ('description', models.TextField(blank=True)),
                ('approvers', models.PositiveSmallIntegerField(default=1, help_text='How many different people must approve each proposal.', validators=[django.core.validators.MinValueValidator(1)])),
                ('requires_totp', models.BooleanField(default=False, help_text='Only people who signed in with a one-time code can approve.', verbose_name='requires an authenticator code')),
            ],
            options={
                'ordering': ['name'],
                'permissions': [('approve_queue', 'Can approve, reject and settle its proposals'), ('grant_rights', 'Can manage people, groups and grants')],
                'default_permissions': ('view', 'add', 'change'),
            },
        ),
        migrations.CreateModel(
            name='Release',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('published_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('published_by', models.CharField(max_length=400)),
                ('note', models.TextField(blank=True)),
                ('content', governance.models.fields.ExactJSONField()),
            ],
            options={
                'ordering': ['-id'],
                'permissions': [('publish_release', 'Can publish the draft and roll back')],
                'default_permissions': ('view',),
            },
        ),
        migrations.CreateModel(
            name='Role',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=500, unique=True)),
                ('allow', models.JSONField(blank=True, default=list)),
                ('ask', models.JSONField(blank=True, default=list)),
                ('deny', models.JSONField(blank=True, default=list)),
            ],
            options={
                'ordering': ['name'],
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Seal',
            fields=[
                ('id', models.BigIntegerField(primary_key=True, serialize=False)),
                ('previous_id', models.BigIntegerField()),
                ('key_id', models.CharField(max_length=8)),
                ('mac', models.CharField(max_length=64)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='AddedAccount',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('user', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='added', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Agent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=300, unique=True)),
                ('roles', governance.models.fields.ExactJSONField(blank=True, default=list)),
                ('attributes', governance.models.fields.ExactJSONField(blank=True, default=dict)),
                ('unattended', models.BooleanField(default=False)),
                ('suspended', models.BooleanField(default=False)),
                ('token_hash', models.CharField(editable=False, max_length=64, null=True, unique=True)),
                ('token_expires_at', models.DateTimeField(blank=True, null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('issuer', models.CharField(editable=False, max_length=500, null=True)),
                ('subject', models.CharField(editable=False, max_length=255, null=True)),
                ('claims_at', models.BigIntegerField(editable=False, null=True)),
                ('owner', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='agents', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['name'],
                'default_permissions': ('view', 'add', 'change'),
            },
        ),
        migrations.CreateModel(
            name='AuditEvent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('event', models.CharField(max_length=50)),
                ('actor', models.CharField(max_length=400)),
                ('proposal_id', models.UUIDField(null=True)),
                ('tool', models.CharField(blank=True, max_length=255)),
                ('digest', models.CharField(blank=True, max_length=64)),
                ('data', governance.models.fields.ExactJSONField(default=dict)),
            ],
            options={
                'ordering': ['-id'],
                'default_permissions': ('view',),
                'indexes': [models.Index(condition=models.Q(('proposal_id__isnull', False)), fields=['proposal_id'], name='audit_proposal')],
            },
        ),
        migrations.CreateModel(
            name='DailyCount',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('measure', models.CharField(max_length=10)),
                ('day', models.DateField()),
                ('queues', models.TextField()),
                ('name', models.TextField()),
                ('count', models.BigIntegerField()),
            ],
            options={
                'default_permissions': (),
                'indexes': [models.Index(fields=['day'], name='count_day')],
            },
        ),
        migrations.CreateModel(
            name='IdempotentCall',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=255)),
                ('digest', models.CharField(max_length=64)),
                ('started_at', models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ('reply', governance.models.fields.ExactJSONField(null=True)),
                ('agent', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, to='governance.agent')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Identity',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('issuer', models.CharField(max_length=500)),
                ('subject', models.CharField(max_length=255)),
                ('claimed_groups', models.JSONField(default=list)),
                ('user', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='identity', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='LoadedEntry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(max_length=20)),
                ('name', models.CharField(max_length=500)),
                ('origin', models.TextField()),
                ('value', governance.models.fields.ExactJSONField()),
            ],
            options={
                'default_permissions': (),
                'constraints': [models.UniqueConstraint(fields=('kind', 'name'), name='one_origin')],
            },
        ),
        migrations.CreateModel(
            name='Proposal',
            fields=[
                ('id', models.UUIDField(default=governance.models.fields.new_id, editable=False, primary_key=True, serialize=False)),
                ('kind', models.CharField(choices=[('action', 'Ontology action'), ('proxied', 'Proxied tool'), ('read', 'Ontology read'), ('guarded', 'Guarded call')], max_length=10)),
                ('tool', models.CharField(max_length=255)),
                ('arguments', governance.models.fields.ExactJSONField()),
                ('cwd', models.TextField(blank=True)),
                ('dialect', models.CharField(blank=True, max_length=50)),
                ('digest', models.CharField(max_length=64)),
                ('roles', governance.models.fields.ExactJSONField(default=list)),
                ('attributes', governance.models.fields.ExactJSONField(default=dict)),
                ('reason', models.TextField(blank=True, help_text="The agent's own, unverified words.")),
                ('held_for', governance.models.fields.ExactJSONField(default=list)),
                ('severity', models.PositiveSmallIntegerField(choices=[(0, 'Low'), (1, 'Medium'), (2, 'High'), (3, 'Critical')], default=1)),
                ('unattended', models.BooleanField(default=False)),
                ('idempotency_key', models.CharField(blank=True, max_length=255)),
                ('release_id', models.BigIntegerField()),
                ('record', governance.models.fields.ExactJSONField(null=True)),
                ('record_key', models.CharField(blank=True, max_length=64)),
                ('definition', models.TextField(blank=True)),
                ('fingerprint', models.CharField(blank=True, max_length=64)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('expires_at', models.DateTimeField()),
                ('status', models.CharField(choices=[('pending_approval', 'Waiting for approval'), ('approved', 'Approved'), ('executing', 'Running'), ('executed', 'Done'), ('effect_failed', 'Not applied'), ('unknown', 'Outcome unknown'), ('redeemed', 'Used by the agent'), ('stale', 'No longer valid'), ('rejected', 'Rejected'), ('cancelled', 'Cancelled'), ('expired', 'Expired')], default='pending_approval', max_length=20)),
                ('decided_at', models.DateTimeField(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('note', models.TextField(blank=True, help_text="The reviewer's words; the agent sees them.")),
                ('detail', models.TextField(blank=True)),
                ('result', governance.models.fields.ExactJSONField(null=True)),
                ('in_doubt', models.BooleanField(default=False)),
                ('due_at', models.DateTimeField(null=True)),
                ('lease', models.UUIDField(null=True)),
                ('lease_until', models.DateTimeField(null=True)),
                ('record_lock', models.CharField(max_length=64, null=True)),
                ('agent', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='proposals', to='governance.agent')),
            ],
            options={
                'default_permissions': ('view',),
            },
        ),
        migrations.CreateModel(
            name='Notice',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('occasion', models.CharField(choices=[('new', 'New'), ('reminder', 'Reminder'), ('unknown', 'Unknown')], max_length=10)),
                ('attempts', models.PositiveIntegerField(default=0)),
                ('proposal', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='notices', to='governance.proposal')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Attempt',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('worker', models.CharField(max_length=300)),
                ('body', models.TextField()),
                ('started_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('finished_at', models.DateTimeField(null=True)),
                ('outcome', models.CharField(blank=True, choices=[('applied', 'Applied'), ('refused', 'Refused by the receiver'), ('not_sent', 'Nothing was sent'), ('server_error', 'The receiver reported a fault'), ('no_answer', 'Sent, with no usable answer')], max_length=20)),
                ('detail', models.TextField(blank=True)),
                ('proposal', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='attempts', to='governance.proposal')),
            ],
            options={
                'ordering': ['id'],
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Approval',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.CharField(max_length=64)),
                ('fingerprint', models.CharField(blank=True, max_length=64)),
                ('with_totp', models.BooleanField(default=False)),
                ('note', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('reviewer', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='approvals', to=settings.AUTH_USER_MODEL)),
                ('proposal', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='approvals', to='governance.proposal')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='ProxiedTool',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=128, unique=True)),
                ('listed', models.BooleanField(default=True)),
                ('read_only', models.BooleanField(default=False)),
                ('definition', models.TextField()),
                ('fingerprint', models.CharField(max_length=64)),
                ('accepted_definition', models.TextField(blank=True)),
                ('accepted_fingerprint', models.CharField(blank=True, max_length=64)),
                ('server', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='tools', to='governance.proxiedserver')),
            ],
            options={
                'ordering': ['name'],
                'permissions': [('accept_proxiedtool', 'Can accept a new or changed proxied tool')],
                'default_permissions': ('view',),
            },
        ),
        migrations.CreateModel(
            name='QueueGroupGrant',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('content_object', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='group_grants', to='governance.queue')),
                ('group', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='auth.group')),
                ('permission', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='auth.permission')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='QueueUserGrant',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('content_object', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='user_grants', to='governance.queue')),
                ('permission', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='auth.permission')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Replay',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('since', models.DateTimeField()),
                ('started_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('release_id', models.BigIntegerField()),
                ('draft', governance.models.fields.ExactJSONField(null=True)),
                ('outdated', models.BooleanField(default=False)),
                ('total', models.PositiveBigIntegerField(null=True)),
                ('done', models.PositiveBigIntegerField(default=0)),
                ('last_at', models.DateTimeField(null=True)),
                ('last_call', models.UUIDField(null=True)),
                ('worker', models.UUIDField(null=True)),
                ('lease_until', models.DateTimeField(default=django.utils.timezone.now)),
                ('changed', governance.models.fields.ExactJSONField(default=dict)),
                ('observed', governance.models.fields.ExactJSONField(default=dict)),
                ('finished_at', models.DateTimeField(null=True)),
                ('error', models.TextField(blank=True)),
                ('user', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'default_permissions': ('add',),
            },
        ),
        migrations.CreateModel(
            name='ReplayChange',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('call_id', models.UUIDField()),
                ('proposal_id', models.UUIDField(null=True)),
                ('before', models.CharField(max_length=10)),
                ('after', models.CharField(max_length=10)),
                ('policies', governance.models.fields.ExactJSONField(default=list)),
                ('replay', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='changes', to='governance.replay')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Route',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('approvers', models.PositiveSmallIntegerField(default=1)),
                ('proposal', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='routes', to='governance.proposal')),
                ('queue', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='routes', to='governance.queue')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.AddField(
            model_name='proposal',
            name='queues',
            field=models.ManyToManyField(related_name='proposals', through='governance.Route', to='governance.queue'),
        ),
        migrations.CreateModel(
            name='TokenHolder',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('agent', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='governance.agent')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='UnpublishedEntry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(max_length=20)),
                ('name', models.CharField(max_length=500)),
                ('published', governance.models.fields.ExactJSONField(null=True)),
            ],
            options={
                'default_permissions': (),
                'constraints': [models.UniqueConstraint(fields=('kind', 'name'), name='one_unpublished')],
            },
        ),
        migrations.AddConstraint(
            model_name='agent',
            constraint=models.UniqueConstraint(fields=('issuer', 'subject'), name='one_subject'),
        ),
        migrations.AddConstraint(
            model_name='idempotentcall',
            constraint=models.UniqueConstraint(fields=('agent', 'key'), name='one_use_of_a_key'),
        ),
        migrations.AddConstraint(
            model_name='identity',
            constraint=models.UniqueConstraint(fields=('issuer', 'subject'), name='one_identity'),
        ),
        migrations.AddConstraint(
            model_name='notice',
            constraint=models.UniqueConstraint(fields=('proposal', 'occasion', 'attempts'), name='one_notice'),
        ),
        migrations.AlterUniqueTogether(
            name='queuegroupgrant',
            unique_together={('group', 'permission', 'content_object')},
        ),
        migrations.AlterUniqueTogether(
            name='queueusergrant',
            unique_together={('user', 'permission', 'content_object')},
        ),
        migrations.AddConstraint(
            model_name='route',
            constraint=models.UniqueConstraint(fields=('proposal', 'queue'), name='one_route'),
        ),
        migrations.AddIndex(
            model_name='proposal',
            index=models.Index(fields=['status', 'expires_at'], name='proposal_expiry'),
        ),
        migrations.AddIndex(
            model_name='proposal',
            index=models.Index(condition=models.Q(('status', 'pending_approval')), fields=['status', '-severity', 'expires_at', 'id'], name='proposal_inbox'),
        ),
        migrations.AddIndex(
            model_name='proposal',
            index=models.Index(fields=['agent', 'status'], name='proposal_agent_status'),
        ),
        migrations.AddIndex(
            model_name='proposal',
            index=models.Index(fields=['agent', 'id'], name='proposal_agent'),
        ),
        migrations.AddIndex(
            model_name='proposal',
            index=models.Index(fields=['digest'], name='proposal_digest'),
        ),
        migrations.AddIndex(
            model_name='proposal',
            index=models.Index(fields=['tool', 'finished_at'], name='proposal_tool'),
        ),
        migrations.AddIndex(
            model_name='proposal',
            index=models.Index(fields=['record_key', 'status'], name='proposal_record'),
        ),
        migrations.AddIndex(
            model_name='proposal',
            index=models.Index(condition=models.Q(('due_at__isnull', False)), fields=['due_at'], name='proposal_due'),
        ),
        migrations.AddIndex(
            model_name='proposal',
            index=models.Index(condition=models.Q(('lease_until__isnull', False)), fields=['lease_until'], name='proposal_lease'),
        ),
        migrations.AddConstraint(
            model_name='proposal',
            constraint=models.UniqueConstraint(condition=models.Q(('record_lock__isnull', False)), fields=('record_lock',), name='one_proposal_on_a_record'),
        ),
    ]
