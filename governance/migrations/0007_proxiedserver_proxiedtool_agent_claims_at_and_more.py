import django.db.models.deletion
import governance.models.fields
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('governance', '0006_draft'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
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
            ],
            options={
                'ordering': ['name'],
                'permissions': [('accept_proxiedtool', 'Can accept a new or changed proxied tool')],
                'default_permissions': ('view',),
            },
        ),
        migrations.AddField(
            model_name='agent',
            name='claims_at',
            field=models.BigIntegerField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name='agent',
            name='issuer',
            field=models.CharField(editable=False, max_length=500, null=True),
        ),
        migrations.AddField(
            model_name='agent',
            name='subject',
            field=models.CharField(editable=False, max_length=255, null=True),
        ),
        migrations.AddConstraint(
            model_name='agent',
            constraint=models.UniqueConstraint(fields=('issuer', 'subject'), name='one_subject'),
        ),
        migrations.AddField(
            model_name='proxiedtool',
            name='server',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='tools', to='governance.proxiedserver'),
        ),
    ]
