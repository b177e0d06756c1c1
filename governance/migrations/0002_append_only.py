from django.db import migrations

from governance.audit.triggers import append_only


class Migration(migrations.Migration):
    dependencies = [("governance", "0001_initial")]
    operations = [append_only(f"governance_{table}") for table in ("auditevent", "release", "seal")]
