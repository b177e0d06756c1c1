import django.db.models.deletion
import django.utils.timezone
import governance.models.fields
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('governance', '0002_append_only'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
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
        migrations.AlterModelOptions(
            name='ontologysource',
            options={'default_permissions': ('view',), 'ordering': ['name'], 'permissions': [('view_records', "Can read the records of the ontology's objects")], 'verbose_name': 'ontology', 'verbose_name_plural': 'ontology'},
        ),
        migrations.AlterModelOptions(
            name='queue',
            options={'default_permissions': ('view', 'add', 'change'), 'ordering': ['name'], 'permissions': [('approve_queue', 'Can approve, reject and settle its proposals'), ('grant_rights', 'Can manage people, groups and grants')]},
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
                'constraints': [models.UniqueConstraint(fields=('issuer', 'subject'), name='one_identity')],
            },
        ),
    ]
