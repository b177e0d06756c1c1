from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('governance', '0007_proxiedserver_proxiedtool_agent_claims_at_and_more'),
    ]

    operations = [
        migrations.AddIndex(
            model_name='proposal',
            index=models.Index(condition=models.Q(('status', 'pending_approval')), fields=['status', '-severity', 'expires_at', 'id'], name='proposal_inbox'),
        ),
    ]
