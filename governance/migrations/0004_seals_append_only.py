from django.db import migrations

from governance.audit.triggers import append_only


class Migration(migrations.Migration):
    dependencies = [("governance", "0003_draftauthor_heartbeat_seal_and_more")]
    operations = [append_only("governance_seal")]
